"""The cells on which sketches are drawn, and the scales that make their priors size-free."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from backsolve.arrays import Floats
from backsolve.imaging.grid import Grid
from backsolve.running.kernels import njit


@dataclass(frozen=True, eq=False)
class Canvas:
    """reach: how deep the readings see, in metres. spacing: between stations.

    level: the logarithm of a typical value. rise: the starting model's, down to the reach.
    blur: over how many cells an edge is spread, so that cells change smoothly as it moves.
    """

    grid: Grid
    reach: float
    spacing: float
    level: float
    rise: float
    blur: float = 2.2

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
        self,
        top: Floats,
        base: Floats | float,
        left: Floats | float,
        right: Floats | float,
        softness: Floats | float = 0.0,
    ) -> Floats:
        """(sets, columns, layers): the share of each cell that lies within these edges.

        top, base: depths, (sets, columns, 1). left, right: x, (sets, 1, layers). Or numbers.
        softness: per set, the metres over which the top and the base are spread.
        """
        columns, layers = self.grid.shape
        depths, sides = np.empty((2, len(top), columns, 1)), np.empty((2, len(top), 1, layers))
        depths[0], depths[1], sides[0], sides[1] = top, base, left, right
        edges = self.grid.x_edges, self.grid.depth_edges
        return _cover(
            *edges, depths[..., 0], sides[:, :, 0], self.blur, softness + np.zeros(len(top))
        )


@njit(cache=True)
def _cover(
    x_edges: Floats,
    depth_edges: Floats,
    depths: Floats,
    sides: Floats,
    blur: float,
    softness: Floats,
) -> Floats:
    """depths: (2, sets, columns). sides: (2, sets, layers)."""
    _, sets, columns = depths.shape
    shares = np.empty((sets, columns, sides.shape[2]))
    for k in range(sets):
        for i in range(columns):
            for j in range(sides.shape[2]):
                share = _between(
                    depth_edges, j, depths[0, k, i], depths[1, k, i], blur, softness[k]
                )
                if share != 0:
                    share *= _between(x_edges, i, sides[0, k, j], sides[1, k, j], blur, 0.0)
                shares[k, i, j] = share
    return shares


@njit(cache=True)
def _between(edges: Floats, cell: int, start: float, end: float, blur: float, soft: float) -> float:
    centre = (edges[cell] + edges[cell + 1]) / 2
    size = edges[cell + 1] - edges[cell]
    # Blurring must not dilute what is thin, or the fit would make up for that with its value.
    spread = min(blur * size, max(size, 0.7 * (end - start)))
    steepness = 1 / np.sqrt(spread**2 + soft**2)
    past_start = min(max((centre - start) * steepness + 0.5, 0.0), 1.0)
    past_end = min(max((centre - end) * steepness + 0.5, 0.0), 1.0)
    return past_start**2 * (3 - 2 * past_start) - past_end**2 * (3 - 2 * past_end)
