"""The penalty on differences between neighbouring cells."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.sparse import csr_array, diags_array

from backsolve.arrays import Floats
from backsolve.imaging.grid import Grid

# A faint pull towards the reference keeps the penalty invertible.
ANCHOR = 1e-4


@dataclass(frozen=True, eq=False)
class Roughness:
    """``sum(along * dx**2) + sum(down * dz**2)`` over the differences between neighbours.

    along: (columns - 1, layers). down: (columns, layers - 1).
    """

    along: Floats
    down: Floats

    @classmethod
    def of(cls, grid: Grid, *, layering: float = 1.0) -> Self:
        """The integral of the squared gradient; sideways changes cost `layering` times more."""
        width, thickness = np.diff(grid.x_edges), np.diff(grid.depth_edges)
        along = np.outer(1 / np.diff(grid.x), thickness)
        down = np.outer(width, 1 / np.diff(grid.depth))
        return cls(along * np.sqrt(layering), down / np.sqrt(layering))

    def matrix(self) -> csr_array:
        layers = self.along.shape[1]
        along = self.along.ravel()
        down = np.pad(self.down, ((0, 0), (0, 1))).ravel()[:-1]
        centre = np.full(len(down) + 1, ANCHOR * np.mean(along))
        for weights, offset in ((along, layers), (down, 1)):
            centre[:-offset] += weights
            centre[offset:] += weights
        bands = [-along, -down, centre, -down, -along]
        return csr_array(diags_array(bands, offsets=[-layers, -1, 0, 1, layers]))
