"""The finite elements: the grid's cells, cut finer near the electrodes and padded all round."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Self

import numpy as np

from backsolve.arrays import Floats, Integers
from backsolve.imaging.grid import Grid
from backsolve.imaging.physics.resistivity.electrodes import Electrodes

# Mean squares of the quadrature points. 2/3 cancels the leading error of a bilinear element.
# The midpoint rule gives a stretched element the exact impedance, so padding can grow quickly.
_INNER_RULE, _PADDING_RULE = 2 / 3, 0.0
_STEEPEST_REFINEMENT = 8


@dataclass(frozen=True)
class Fineness:
    """cells: elements between the closest electrodes of a reading.

    top: the first layer's thickness over that distance; deepening: how fast layers thicken.
    growth: of the padding. waves: wavenumbers for each doubling of distance.
    """

    cells: float
    top: float
    deepening: float
    growth: float
    waves: float


DRAFT = Fineness(cells=2, top=0.3, deepening=0.3, growth=3.0, waves=0.55)
ACCURATE = Fineness(cells=4, top=0.25, deepening=0.2, growth=3.0, waves=0.78)


@dataclass(frozen=True)
class Mesh:
    """Edges of columns and layers, the ground's slope over each column, and their quadrature."""

    x: Floats
    depth: Floats
    slope: Floats
    x_rule: Floats
    depth_rule: Floats

    @classmethod
    def around(cls, electrodes: Electrodes, grid: Grid, fineness: Fineness, far: float) -> Self:
        """`far` is how far the padding reaches."""
        places, nearest = electrodes.x, electrodes.nearest

        def widest(left: Floats, right: Floats) -> Floats:
            after = np.searchsorted(places, (left + right) / 2)
            near = np.clip(after[:, None] + np.arange(-2, 2), 0, len(places) - 1)
            gap = np.maximum(places[near] - right[:, None], left[:, None] - places[near])
            # Steep ground shears the elements, and narrower ones make up for it.
            heights = grid.elevation([2 * left - right, left, right, 2 * right - left])
            slope = np.abs(np.diff(heights, axis=0)).max(axis=0) / (right - left)
            cells = fineness.cells * np.clip(2 * slope, 1, _STEEPEST_REFINEMENT)
            return np.maximum(nearest[near], 1.5 * gap).min(axis=1) / cells

        def thickest(top: Floats, _: Floats) -> Floats:
            return fineness.top * np.quantile(nearest, 0.1) + fineness.deepening * top

        # The outermost electrodes need regular elements on both sides.
        ends = [places[0] - nearest[0] / 2, places[-1] + nearest[-1] / 2]
        x = halve(_join(places, np.concatenate([grid.x_edges, ends])), widest)
        depth = halve(np.union1d(0.0, grid.depth_edges), thickest)
        left = x[0] - _padding(x[1] - x[0], fineness.growth, far)[::-1]
        right = x[-1] + _padding(x[-1] - x[-2], fineness.growth, far)
        below = depth[-1] + _padding(depth[-1] - depth[-2], fineness.growth, far)
        rules = [_PADDING_RULE, _INNER_RULE, _PADDING_RULE]
        x_rule = np.repeat(rules, [len(left), len(x) - 1, len(right)])
        depth_rule = np.repeat(rules[1:], [len(depth) - 1, len(below)])
        x = np.concatenate([left, x, right])
        slope = np.diff(grid.elevation(x)) / np.diff(x)
        return cls(x, np.concatenate([depth, below]), slope, x_rule, depth_rule)

    @property
    def shape(self) -> tuple[int, int]:
        return len(self.x) - 1, len(self.depth) - 1

    def cells(self, grid: Grid) -> tuple[Integers, Integers]:
        """The grid column of each column, and the grid layer of each layer."""
        return (
            np.searchsorted(grid.x_edges[1:-1], (self.x[:-1] + self.x[1:]) / 2),
            np.searchsorted(grid.depth_edges[1:-1], (self.depth[:-1] + self.depth[1:]) / 2),
        )

    def energy(self, wavenumbers: Floats) -> Floats:
        """(waves, columns, layers, 5): each element's energy at unit conductivity.

        With the corners' potentials summed as m (all), a (right less left), d (lower less upper)
        and t (crosswise), these are the coefficients of m², a², d², 2ad and t².
        """
        width, height = np.diff(self.x)[:, None], np.diff(self.depth)
        slope, x_rule, depth_rule = self.slope[:, None], self.x_rule[:, None], self.depth_rule
        across, down = height / width / 4, (1 + slope**2) * width / height / 4
        mass = width * height / 16
        stiffness = [
            0 * mass,
            across,
            down,
            slope / 4 + 0 * mass,
            depth_rule * across + x_rule * down,
        ]
        masses = [mass, mass * x_rule, mass * depth_rule, 0 * mass, mass * x_rule * depth_rule]
        squares = wavenumbers[:, None, None, None] ** 2
        return np.stack(stiffness, axis=2) + squares * np.stack(masses, axis=2)


def halve(edges: Floats, widest: Callable[[Floats, Floats], Floats]) -> Floats:
    """Split intervals in two until none is much wider than `widest(left, right)`."""
    while True:
        wide = np.flatnonzero(np.diff(edges) > 1.35 * widest(edges[:-1], edges[1:]))
        if not len(wide):
            return edges
        edges = np.insert(edges, wide + 1, (edges[wide] + edges[wide + 1]) / 2)


def _join(places: Floats, others: Floats) -> Floats:
    """Both sets, less any of `others` that only rounding tells from another edge."""
    edges = np.union1d(places, others)
    close = np.diff(edges) < 1e-7 * (edges[-1] - edges[0])
    spare = ~np.isin(edges, places)
    drop = np.append(False, close & spare[1:]) | np.append(close & ~spare[1:] & spare[:-1], False)
    return edges[~drop]


def _padding(last: float, growth: float, far: float) -> Floats:
    count = max(np.ceil(np.log(far / last * (1 - 1 / growth)) / np.log(growth)), 2)
    return np.cumsum(last * growth ** np.arange(1, count + 1))
