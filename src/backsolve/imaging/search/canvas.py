"""The cells on which sketches are drawn, and the scales that make their priors size-free."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numba import njit

from backsolve.arrays import Floats
from backsolve.imaging.grid import Grid

# An edge is spread over a cell and a half, so that cells change smoothly as it moves.
EDGE_CELLS = 1.5


@dataclass(frozen=True, eq=False)
class Canvas:
    """reach: how deep the readings see, in metres. spacing: between stations.

    level: the logarithm of a typical value of this ground.
    """

    grid: Grid
    reach: float
    spacing: float
    level: float

    @cached_property
    def length(self) -> float:
        return float(np.ptp(self.grid.ground[:, 0]))

    @cached_property
    def middle(self) -> float:
        return float(self.grid.ground[0, 0] + self.length / 2)

    @cached_property
    def x(self) -> Floats:
        """(columns, 1)"""
        return self.grid.x[:, None]

    @cached_property
    def depth(self) -> Floats:
        return self.grid.depth

    @cached_property
    def relief(self) -> Floats:
        """(columns, 1): the ground's height above its mean."""
        elevation = self.grid.elevation(self.x)
        return elevation - elevation.mean()

    def cover(
        self, top: Floats, base: Floats | float, left: Floats | float, right: Floats | float
    ) -> Floats:
        """(sets, columns, layers): the share of each cell that lies within these edges.

        top, base: depths, (sets, columns, 1). left, right: x, (sets, 1, layers). Or numbers.
        """
        columns, layers = self.grid.shape
        depths, sides = np.empty((2, len(top), columns, 1)), np.empty((2, len(top), 1, layers))
        depths[0], depths[1], sides[0], sides[1] = top, base, left, right
        return _cover(self.grid.x_edges, self.grid.depth_edges, depths[..., 0], sides[:, :, 0])


@njit(cache=True)
def _cover(x_edges: Floats, depth_edges: Floats, depths: Floats, sides: Floats) -> Floats:
    """depths: (2, sets, columns). sides: (2, sets, layers)."""
    _, sets, columns = depths.shape
    shares = np.empty((sets, columns, sides.shape[2]))
    for k in range(sets):
        for i in range(columns):
            for j in range(sides.shape[2]):
                share = _between(depth_edges, j, depths[0, k, i], depths[1, k, i])
                if share != 0:
                    share *= _between(x_edges, i, sides[0, k, j], sides[1, k, j])
                shares[k, i, j] = share
    return shares


@njit(cache=True)
def _between(edges: Floats, cell: int, start: float, end: float) -> float:
    centre = (edges[cell] + edges[cell + 1]) / 2
    steepness = 1 / (EDGE_CELLS * (edges[cell + 1] - edges[cell]))
    past_start = min(max((centre - start) * steepness + 0.5, 0.0), 1.0)
    past_end = min(max((centre - end) * steepness + 0.5, 0.0), 1.0)
    return past_start**2 * (3 - 2 * past_start) - past_end**2 * (3 - 2 * past_end)
