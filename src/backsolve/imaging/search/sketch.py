"""An earth as a geologist would draw it: a few rocks, their outlines, and smooth variation."""

from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np

from backsolve.arrays import Floats
from backsolve.imaging.search.canvas import Canvas
from backsolve.imaging.search.parts.base import Part
from backsolve.imaging.search.parts.rock import Rock
from backsolve.imaging.search.parts.texture import Texture


class Unit(NamedTuple):
    """An outline, and which of the sketch's rocks fills it."""

    outline: Part
    rock: int


@dataclass(frozen=True, eq=False)
class Sketch:
    """The first rock is the background. Units are painted over it in order; washes are added."""

    rocks: tuple[Rock, ...]
    units: tuple[Unit, ...] = ()
    washes: tuple[Part, ...] = ()

    @property
    def parts(self) -> tuple[Part, ...]:
        return (*self.rocks, *(unit.outline for unit in self.units), *self.washes)

    @property
    def values(self) -> Floats:
        return np.concatenate([part.values for part in self.parts])

    @property
    def traits(self) -> Floats:
        return np.concatenate([part.traits for part in self.parts])

    @property
    def is_texture_alone(self) -> bool:
        return not self.units and len(self.washes) == self.holds(Texture) == 1

    def holds(self, kind: type[Part]) -> int:
        return sum(isinstance(part, kind) for part in self.parts)

    def with_numbers(self, values: Floats, traits: Floats) -> Self:
        parts = self.parts
        split_values = _split(values, [len(part.values) for part in parts])
        split_traits = _split(traits, [len(part.traits) for part in parts])
        new = (type(p)(v, t) for p, v, t in zip(parts, split_values, split_traits, strict=True))
        return type(self)(
            tuple(next(new) for _ in self.rocks),  # type: ignore[misc]
            tuple(Unit(next(new), unit.rock) for unit in self.units),
            tuple(new),
        )

    def with_unit(self, outline: Part, rock: Rock, place: int | None = None) -> Self:
        units = list(self.units)
        units.insert(len(units) if place is None else place, Unit(outline, len(self.rocks)))
        return replace(self, rocks=(*self.rocks, rock), units=tuple(units))

    def with_units(self, units: list[Unit]) -> Self:
        """With these units instead, and without the rocks that then fill none."""
        used = sorted({0, *(unit.rock for unit in units)})
        renumbered = tuple(Unit(unit.outline, used.index(unit.rock)) for unit in units)
        return replace(self, rocks=tuple(self.rocks[i] for i in used), units=renumbered)

    def prior(self, canvas: Canvas) -> tuple[Floats, Floats]:
        means, spreads = zip(*(part.prior(canvas, part.traits) for part in self.parts), strict=True)
        return np.concatenate(means), np.concatenate(spreads)

    def trait_effects(self, canvas: Canvas) -> Floats:
        """(values, traits): each part's traits bear on its own values alone."""
        effects = np.zeros((len(self.values), len(self.traits)))
        row = column = 0
        for part in self.parts:
            rows, columns = len(part.values), len(part.traits)
            effects[row : row + rows, column : column + columns] = part.trait_effects(canvas)
            row, column = row + rows, column + columns
        return effects

    def draw(self, canvas: Canvas, values: Floats) -> Floats:
        """(sets, values) to models, (sets, cells)."""
        parts = self.parts
        split = _split(values, [len(part.values) for part in parts])
        pictures = (part.draw(canvas, v) for part, v in zip(parts, split, strict=True))
        fills = [next(pictures) for _ in self.rocks]
        models = np.broadcast_to(fills[0], (len(values), *canvas.grid.shape))
        for unit in self.units:
            models = models + next(pictures) * (fills[unit.rock] - models)
        return sum(pictures, start=models).reshape(len(values), -1)

    def slopes(self, canvas: Canvas) -> Floats:
        """(values, cells): the derivatives of the model."""
        drawn = (part.drawn_with_slopes(canvas) for part in self.parts)
        fills, fill_slopes = zip(*(next(drawn) for _ in self.rocks), strict=True)
        model = np.broadcast_to(fills[0], canvas.grid.shape)
        shares = np.zeros((len(self.rocks), *canvas.grid.shape))
        shares[0] = 1
        outlines: list[Floats] = []
        for unit in self.units:
            cover, cover_slopes = next(drawn)
            contrast = fills[unit.rock] - model
            model = model + cover * contrast
            outlines = [*(earlier * (1 - cover) for earlier in outlines), cover_slopes * contrast]
            shares *= 1 - cover
            shares[unit.rock] += cover
        rocks = [share * slope for share, slope in zip(shares, fill_slopes, strict=True)]
        blocks = [*rocks, *outlines, *(slopes for _, slopes in drawn)]
        return np.concatenate(blocks, dtype=np.float32).reshape(-1, canvas.grid.size)


def _split(numbers: Floats, sizes: list[int]) -> list[Floats]:
    ends = np.cumsum(sizes).tolist()
    return [numbers[..., end - size : end] for end, size in zip(ends, sizes, strict=True)]
