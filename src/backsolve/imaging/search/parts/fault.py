"""The top of a layer, broken by a fault."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from backsolve.arrays import Floats
from backsolve.imaging.search.canvas import Canvas
from backsolve.imaging.search.parts.interface import Interface


@dataclass(frozen=True, eq=False)
class Fault(Interface):
    """values: an interface's, then the x of the break and how far its right side is thrown down."""

    @classmethod
    def breaking(cls, canvas: Canvas, depths: Floats, x: float) -> Self:
        """Through these depths, with their change around `x` as the throw."""
        near = max(3 * canvas.spacing, canvas.length / 15)
        left, right = np.interp([x - near, x + near], canvas.grid.x, depths)
        shoulders = np.abs(canvas.grid.x - x) >= near
        unbroken = depths - (right - left) * (canvas.grid.x > x) + (right - left) / 2
        if shoulders.any():
            unbroken = np.interp(canvas.grid.x, canvas.grid.x[shoulders], unbroken[shoulders])
        smooth = Interface.along(canvas, unbroken)
        return cls(np.append(smooth.values, [x, right - left]), smooth.traits)

    def curves(self, canvas: Canvas, values: Floats) -> Floats:
        x, throw = values[:, -2:].T[:, :, None]
        side = np.tanh(2 * (canvas.grid.x - x) / canvas.spacing) / 2
        return super().curves(canvas, values[:, :-2]) + throw * side

    def prior(self, canvas: Canvas, traits: Floats) -> tuple[Floats, Floats]:
        mean, spread = super().prior(canvas, traits)
        breaks = [0.25 * canvas.length, 0.2 * canvas.reach]
        return np.append(mean, [canvas.middle, 0]), np.append(spread, breaks)
