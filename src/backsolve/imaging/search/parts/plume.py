"""An anomaly with no edge."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from backsolve.arrays import Floats
from backsolve.imaging.search.canvas import Canvas
from backsolve.imaging.search.parts.base import Part, unpack
from backsolve.imaging.search.parts.frame import Frame

# A box this many standard deviations across holds as much as the bell does.
WIDTH_IN_DEVIATIONS = 2.5


@dataclass(frozen=True, eq=False)
class Plume(Part):
    """Adds a Gaussian bell.

    values: its x, log width, depth, log thickness, dip and strength. traits: the size of the dip.
    """

    @classmethod
    def filling(cls, frame: Frame, strength: float) -> Self:
        depth = frame.top + frame.thickness / 2
        values = [frame.x, np.log(frame.width), depth, np.log(frame.thickness), frame.dip, strength]
        return cls(np.array(values), np.zeros(1))

    @property
    def frame(self) -> Frame:
        x, log_width, depth, log_thickness, dip = self.values[:5]
        thickness = np.exp(log_thickness)
        return Frame(x, np.exp(log_width), depth - thickness / 2, thickness, dip)

    @property
    def strength(self) -> float:
        return float(self.values[5])

    def draw(self, canvas: Canvas, values: Floats) -> Floats:
        x, log_width, depth, log_thickness, dip, strength = unpack(values)
        across = (canvas.x - x) / np.exp(log_width)
        down = (canvas.depth - depth - dip * (canvas.x - x)) / np.exp(log_thickness)
        exponent = WIDTH_IN_DEVIATIONS**2 / 2 * (across**2 + down**2)
        return strength * np.exp(-np.minimum(exponent, 30))

    def prior(self, canvas: Canvas, traits: Floats) -> tuple[Floats, Floats]:
        reach = canvas.reach
        mean = [canvas.middle, np.log(reach), 0.3 * reach, np.log(0.45 * reach), 0, 0]
        spread = [0.3 * canvas.length, 0.8, 0.25 * reach, 0.6, 0.04 * np.exp(1.2 * traits[0]), 1.5]
        return np.array(mean), np.array(spread)
