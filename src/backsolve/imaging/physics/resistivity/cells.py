"""The grid that suits a line of electrodes."""

import numpy as np

from backsolve.arrays import Floats
from backsolve.imaging.grid import Grid, ground_through, thickening_layers
from backsolve.imaging.physics.resistivity.electrodes import Electrodes, median_depths
from backsolve.imaging.physics.resistivity.mesh import halve
from backsolve.imaging.physics.resistivity.solver import SENSITIVE_REACH
from backsolve.imaging.survey import Survey

# Columns for each electrode spacing, and the growth of the layers. The first that keeps the
# Jacobian within `_MOST_ENTRIES` is taken, or else the last.
_FINENESSES = ((2, 1.1), (2, 1.2), (1, 1.2), (1, 1.3))
_MOST_ENTRIES = 5e7
# A line is long when it has this many times the length of its longest reading, and a dense
# Jacobian would have this many entries.
_LONG_LINE, _LARGE_JACOBIAN = 2.5, 2e7


def choose_grid(survey: Survey) -> Grid:
    """Columns that widen in the gaps between electrodes, and layers that thicken with depth."""
    ground = ground_through(survey.stations)
    x = ground[:, 0]
    spacing = float(np.median(np.diff(x)))
    places = x[np.append(True, np.diff(x) > spacing / 4)]
    places[-1] = x[-1]
    bottom = min(2 * float(np.quantile(median_depths(survey), 0.99)), float(np.ptp(x)) / 3)
    for columns, growth in _FINENESSES:
        depths = thickening_layers(spacing / 4, growth, max(bottom, 2 * spacing))
        grid = Grid(_column_edges(places, spacing, columns), depths, ground)
        if _is_affordable(survey, grid):
            break
    return grid


def is_long(electrodes: Electrodes, grid: Grid) -> bool:
    """Whether each reading is followed only near its electrodes."""
    return bool(
        np.ptp(electrodes.x) > _LONG_LINE * np.diff(electrodes.extents).max()
        and len(electrodes.pairs) * grid.size > _LARGE_JACOBIAN
    )


def _column_edges(places: Floats, spacing: float, per_spacing: int) -> Floats:
    def widest(left: Floats, right: Floats) -> Floats:
        after = np.searchsorted(places, (left + right) / 2)
        gap = np.minimum(left - places[after - 1], places[after] - right)
        return np.maximum(spacing, gap) / per_spacing

    return halve(places, widest)


def _is_affordable(survey: Survey, grid: Grid) -> bool:
    entries = float(len(survey.readings) * grid.size)
    if entries > _MOST_ENTRIES:
        electrodes = Electrodes.of(survey, place_remotes=False)
        if is_long(electrodes, grid):
            felt = (1 + 2 * SENSITIVE_REACH) * np.diff(electrodes.extents).mean()
            entries *= felt / np.ptp(electrodes.x)
    return entries <= _MOST_ENTRIES
