"""One edge relaxed for many shots in a few vector instructions.

Numba vectorises a loop this short only behind checks that cost several times the arithmetic.
"""

from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.extending import intrinsic

SHOTS_AT_ONCE = 16


@intrinsic
def _relax(typing: Any, times: Any, node: Any, neighbour: Any, delay: Any) -> Any:
    """``times[node] = minimum(times[node], times[neighbour] + delay)``, in compiled code.

    times: (nodes, SHOTS_AT_ONCE), float64 and contiguous.
    """

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        array, node, neighbour, delay = arguments
        row = ir.VectorType(ir.DoubleType(), SHOTS_AT_ONCE)
        data = context.make_array(signature.args[0])(context, builder, array).data
        rows = builder.bitcast(data, row.as_pointer())
        here, there = builder.gep(rows, [node]), builder.gep(rows, [neighbour])
        delays = row(ir.Undefined)
        for lane in range(SHOTS_AT_ONCE):
            delays = builder.insert_element(delays, delay, ir.IntType(32)(lane))
        old, new = builder.load(here, align=8), builder.fadd(builder.load(there, align=8), delays)
        builder.store(builder.select(builder.fcmp_ordered("<", new, old), new, old), here, align=8)

    return types.void(types.float64[:, ::1], types.int64, types.int64, types.float64), generate


relax: Callable[..., None] = _relax
