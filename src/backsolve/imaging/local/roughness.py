"""The penalty on differences between neighbouring cells."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from scipy.linalg import lapack
from scipy.sparse import csr_array, diags_array

from backsolve.arrays import Floats
from backsolve.imaging.grid import Grid
from backsolve.imaging.local.products import banded_product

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
    def of(
        cls, grid: Grid, *, layering: float = 1.0, stiffening: float = 0.0, crust: float = 1.0
    ) -> Self:
        """The integral of the squared gradient; sideways changes cost `layering` times more.

        The cost also grows by `stiffening` for each column's width of depth, and by a factor of
        `crust` between the top two layers.
        """
        width, thickness = np.diff(grid.x_edges), np.diff(grid.depth_edges)
        rate = stiffening / np.median(width)
        along = np.outer(1 / np.diff(grid.x), thickness * (1 + rate * grid.depth))
        down = np.outer(width, (1 + rate * grid.depth_edges[1:-1]) / np.diff(grid.depth))
        down[:, :1] *= crust
        return cls(along * np.sqrt(layering), down / np.sqrt(layering))

    @cached_property
    def bands(self) -> tuple[Floats, Floats, Floats]:
        """The matrix's diagonal, and its links to the cell below and to the next column."""
        down = np.hstack([self.down, np.zeros((len(self.down), 1))]).ravel()[:-1]
        along = self.along.ravel()
        centre = np.full(len(down) + 1, ANCHOR * np.mean(along))
        for weights in (along, down):
            centre[: len(weights)] += weights
            centre[-len(weights) :] += weights
        return centre, -down, -along

    def __matmul__(self, offset: Floats) -> Floats:
        product = np.empty(len(offset))
        banded_product(self.bands, np.ascontiguousarray(offset, dtype=float), product)
        return product

    def __call__(self, offset: Floats) -> float:
        return float(offset @ (self @ offset))

    def matrix(self) -> csr_array:
        centre, down, along = self.bands
        layers = self.along.shape[1]
        bands = [along, down, centre, down, along]
        return csr_array(diags_array(bands, offsets=[-layers, -1, 0, 1, layers]))

    def factor(self, smoothing: float, diagonal: Floats) -> Floats:
        """The lower Cholesky factor of ``smoothing * matrix + diagonal``, in LAPACK's band form."""
        centre, down, along = self.bands
        band = np.zeros((self.along.shape[1] + 1, len(centre)), order="F")
        band[0] = smoothing * centre + diagonal
        band[1, : len(down)] = smoothing * down
        band[-1, : len(along)] += smoothing * along
        return lapack.dpbtrf(band, lower=True, overwrite_ab=True)[0]
