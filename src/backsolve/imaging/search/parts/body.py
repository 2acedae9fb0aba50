"""A slab, lens or dyke with sharp edges."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from backsolve.arrays import Floats
from backsolve.imaging.search.canvas import Canvas
from backsolve.imaging.search.parts.base import Part, unpack
from backsolve.imaging.search.parts.frame import Frame


@dataclass(frozen=True, eq=False)
class Body(Part):
    """Covers a box that may dip, lean and round off into an ellipse.

    values: its middle x, log width, top, log thickness, dip, lean, roundness, and how far it
    ignores the topography. traits: the size of the dip and of the lean.
    """

    @classmethod
    def filling(cls, frame: Frame) -> Self:
        values = [frame.x, np.log(frame.width), frame.top, np.log(frame.thickness), frame.dip]
        return cls(np.array([*values, 0, 0, 0.3]), np.array([0.5, 0.0]))

    @property
    def frame(self) -> Frame:
        x, log_width, top, log_thickness, dip = self.values[:5]
        return Frame(x, np.exp(log_width), top, np.exp(log_thickness), dip)

    def draw(self, canvas: Canvas, values: Floats) -> Floats:
        x, log_width, top, log_thickness, dip, lean, roundness, levelness = unpack(values)
        half_width, half_thickness = np.exp(log_width) / 2, np.exp(log_thickness) / 2
        across = canvas.x - x
        relief = canvas.relief - np.interp(x, canvas.x[:, 0], canvas.relief[:, 0])
        centre = top + half_thickness + dip * across + levelness * relief
        pinch = np.minimum((across / half_width) ** 2, 1) / (1 + np.exp(-2 * roundness))
        half_height = half_thickness * np.sqrt(1 - 0.98 * pinch)
        axis = x + lean * (canvas.depth - top - half_thickness)
        edges = centre - half_height, centre + half_height, axis - half_width, axis + half_width
        return canvas.cover(*edges)

    def prior(self, canvas: Canvas, traits: Floats) -> tuple[Floats, Floats]:
        reach = canvas.reach
        dip, lean = 0.04 * np.exp(1.2 * traits)
        mean = [canvas.middle, np.log(1.2 * reach), 0.2 * reach, np.log(0.25 * reach), 0, 0, 0, 0.3]
        spread = [0.3 * canvas.length, 1.0, 0.25 * reach, 0.7, dip, lean, 1.5, 0.5]
        return np.array(mean), np.array(spread)
