"""Short vectors that stay in registers, for Numba kernels.

The kernels' inner loops are a few dozen numbers long, which is too short for the compiler to
vectorise well by itself. LLVM maps these vectors onto whatever registers the processor has.
Offsets count elements from the start of a contiguous array, and are not checked.
"""

# mypy: allow-untyped-defs

import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.extending import intrinsic, models, overload, register_model


class Lanes(types.Type):
    def __init__(self, dtype, width):
        self.dtype, self.width = dtype, width
        super().__init__(name=f"Lanes({dtype}, {width})")


@register_model(Lanes)
class _LanesModel(models.PrimitiveModel):
    def __init__(self, manager, lanes):
        element = manager.lookup(lanes.dtype).get_value_type()
        super().__init__(manager, lanes, ir.VectorType(element, lanes.width))


def _address(context, builder, array_type, array, offset, lanes):
    first = builder.gep(context.make_array(array_type)(context, builder, array).data, [offset])
    return builder.bitcast(first, context.get_value_type(lanes).as_pointer())


def _cycle(builder, vector, width):
    order = [lane % vector.type.count for lane in range(width)]
    return builder.shuffle_vector(vector, vector, ir.VectorType(ir.IntType(32), width)(order))


@intrinsic(prefer_literal=True)
def _load(typing, array, offset, count, width):
    """`count` numbers from `offset` on, repeated to fill `width` lanes. Both are constants."""
    read = Lanes(array.dtype, count.literal_value)

    def build(context, builder, signature, values):
        address = _address(context, builder, array, values[0], values[1], read)
        return _cycle(builder, builder.load(address, align=1), width.literal_value)

    return Lanes(array.dtype, width.literal_value)(array, types.intp, count, width), build


@intrinsic
def _store(typing, array, offset, lanes):
    def build(context, builder, signature, values):
        address = _address(context, builder, array, values[0], values[1], lanes)
        builder.store(values[2], address, align=1)

    return types.void(array, types.intp, lanes), build


@intrinsic(prefer_literal=True)
def _fill(typing, number, width):
    """The same number in every lane."""

    def build(context, builder, signature, values):
        single = ir.VectorType(values[0].type, 1)(None)
        single = builder.insert_element(single, values[0], ir.IntType(32)(0))
        return _cycle(builder, single, width.literal_value)

    return Lanes(number, width.literal_value)(number, width), build


@intrinsic
def _minimum(typing, left, right):
    def build(context, builder, signature, values):
        return builder.select(builder.fcmp_ordered("<", *values), *values)

    return left(left, right), build


def _define(operation, instruction):
    @intrinsic
    def apply(typing, left, right):
        def build(context, builder, signature, values):
            return getattr(builder, instruction)(*values, flags=("contract",))

        return left(left, right), build

    @overload(operation)
    def choose(left, right):
        if isinstance(left, Lanes) and left == right:
            return lambda left, right: apply(left, right)
        return None


_define(operator.add, "fadd")
_define(operator.sub, "fsub")
_define(operator.mul, "fmul")

# Callers leave out the first argument, which Numba supplies.
load: Callable[..., Any] = _load
store: Callable[..., None] = _store
fill: Callable[..., Any] = _fill
minimum: Callable[..., Any] = _minimum
