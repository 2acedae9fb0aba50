"""The points at which slowness is known, and those of them at which rays may turn."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from backsolve.arrays import Floats, Integers
from backsolve.imaging.geometry import offsets
from backsolve.imaging.grid import Grid
from backsolve.imaging.physics.refraction.spread import (
    probe_line,
    station_spacing,
    subdivide,
)
from backsolve.imaging.survey import Survey


@dataclass(frozen=True)
class Fineness:
    """column_step, row_step: at the surface, in station spacings.

    row_growth: what each metre of depth adds to the row step.
    aspect: the least gap between the nodes of a row, in row steps.
    directions: how many an edge may take in a quarter turn.
    reach: the most rows or nodes that an edge spans.
    """

    column_step: float
    row_step: float
    row_growth: float
    aspect: float
    directions: int
    reach: int


FINE = Fineness(0.33, 0.1, 0.05, 1.2, 13, 10)
DRAFT = Fineness(0.5, 0.2, 0.1, 1.2, 7, 7)


@dataclass(frozen=True, eq=False)
class Lattice:
    """Columns at `x`, under ground at `elevation`, and rows at `depth`.

    Every station and every bend of the ground has a column, so the ground is straight between
    columns. The top `heights` points of each column are the graph's nodes: deep rays need fewer.
    """

    x: Floats
    elevation: Floats
    depth: Floats
    heights: Integers

    @cached_property
    def first_nodes(self) -> Integers:
        """The number of each column's surface node, and last the count of nodes."""
        return np.append(0, np.cumsum(self.heights))

    def nodes(self) -> tuple[Integers, Integers]:
        """The column and row of every node."""
        column = np.repeat(np.arange(len(self.x)), self.heights)
        return column, np.arange(len(column)) - self.first_nodes[column]

    def nearest_column(self, x: Floats) -> Integers:
        return np.rint(np.interp(x, self.x, np.arange(len(self.x)))).astype(np.int64)


def lay_lattice(survey: Survey, grid: Grid, fineness: Fineness) -> Lattice:
    spacing = station_spacing(survey)
    x = _columns(np.unique(survey.stations[:, 0]), grid, spacing, fineness)
    elevation = grid.elevation(x)
    # Below the last cell only a straight ray through a hill has anything to gain.
    relief = float(np.ptp(elevation - np.interp(x, x[[0, -1]], elevation[[0, -1]])))
    longest = max(offsets(survey.stations, survey.layout).max(), spacing)
    bottom = min(max(grid.depth[-1], relief), longest / 2)
    depth = _rows(bottom, grid, spacing, fineness)
    return Lattice(x, elevation, depth, _heights(x, fineness.aspect * np.gradient(depth)))


def _columns(stations: Floats, grid: Grid, spacing: float, fineness: Fineness) -> Floats:
    ends = stations[0] - spacing, stations[-1] + spacing
    bends = grid.ground[:, 0]
    fixed = np.unique(np.r_[ends, stations, bends[(bends > ends[0]) & (bends < ends[1])]])
    fixed = fixed[np.append(True, np.diff(fixed) > 1e-6 * spacing)]
    probes, distance = probe_line(fixed, stations)
    wanted = fineness.column_step * spacing + 0.1 * np.maximum(0, distance - 2 * spacing)
    cell_width = np.interp(probes, grid.x, np.diff(grid.x_edges))
    return subdivide(fixed, probes, np.minimum(wanted, cell_width))


def _rows(bottom: float, grid: Grid, spacing: float, fineness: Fineness) -> Floats:
    """A row through the middle of every layer, where a head wave runs, and more between."""
    fixed = np.r_[0, grid.depth[grid.depth < 0.99 * bottom], bottom]
    probes, _ = probe_line(fixed, fixed)
    return subdivide(fixed, probes, fineness.row_step * spacing + fineness.row_growth * probes)


def _heights(x: Floats, least_gaps: Floats) -> Integers:
    """Going down, every other column ends wherever they stand closer than the row's least gap."""
    heights = np.full(len(x), len(least_gaps), dtype=np.int64)
    kept, spans = np.arange(len(x)), x[2::2] - x[:-2:2]
    closest = spans.min(initial=np.inf)
    for row, gap in enumerate(least_gaps.tolist()[1:], 1):
        if closest < 2 * gap:
            heights[kept[1:-1:2][spans < 2 * gap]] = row
            kept = np.flatnonzero(heights > row)
            spans = np.diff(x[kept[::2]])
            closest = spans.min(initial=np.inf)
    return heights
