"""A material, whose value may drift with depth."""

from dataclasses import dataclass
from typing import ClassVar, Self

import numpy as np

from backsolve.arrays import Floats
from backsolve.imaging.search.canvas import Canvas
from backsolve.imaging.search.parts.base import Part, unpack

# The level is quoted at this share of the reach, where shallow and deep rocks alike are near.
ANCHOR = 0.2


@dataclass(frozen=True, eq=False)
class Rock(Part):
    """The value, to some power, is linear in depth; the likeliest power is one.

    values: the log value, its rise over the reach, and the log of the power.
    traits: the size of the rise.
    """

    # Where the starting model rises with depth, as velocity does, this share of that is expected.
    SHARE_OF_RISE: ClassVar[float] = 0.1

    @classmethod
    def of(cls, level: float, rise: float = 0.0) -> Self:
        return cls(np.array([level, rise, 0.0]), np.array([1.8 if rise else 0.6]))

    @property
    def level(self) -> float:
        return float(self.values[0])

    def level_at(self, canvas: Canvas, depth: float) -> float:
        return float(np.interp(depth, canvas.depth, self.draw(canvas, self.values[None]).ravel()))

    def draw(self, canvas: Canvas, values: Floats) -> Floats:
        level, rise, log_power = unpack(values)
        power = np.exp(log_power)
        # Ground that is expected to rise seldom falls, and the readings could not show that it did.
        rise = rise + np.clip(canvas.rise, 0, 0.85) * np.logaddexp(0, -12 * rise) / 12
        growth = np.expm1(np.minimum(np.abs(rise) * power, 20))
        drift = np.log1p(growth * canvas.depth / canvas.reach) - np.log1p(growth * ANCHOR)
        return level + np.sign(rise) * drift / power

    def prior(self, canvas: Canvas, traits: Floats) -> tuple[Floats, Floats]:
        expected = self.SHARE_OF_RISE * canvas.rise
        spread = np.hypot(0.08 * np.exp(1.3 * traits[0]), 0.9 * expected)
        return np.array([canvas.level, expected, 0]), np.array([1.5, spread, 0.35])


class Host(Rock):
    """The rock at the surface, which its own weight compacts the most."""

    SHARE_OF_RISE = 0.27
