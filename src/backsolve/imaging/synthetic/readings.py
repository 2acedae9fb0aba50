"""Noisy readings over a known earth, from cells finer than any that an inversion uses."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike

from backsolve.arrays import Floats, Integers
from backsolve.errors import InputError
from backsolve.imaging.error_model import with_errors
from backsolve.imaging.geometry import usual_spacing
from backsolve.imaging.grid import Grid
from backsolve.imaging.physics import physics_of
from backsolve.imaging.survey import REMOTE, ErrorModel, Kind, Survey, tabulate_readings
from backsolve.margin import Margin

Truth = Callable[[Floats, Floats], Floats]

# In station spacings. The width is no simple fraction, so that no inversion shares the cells.
CELL_WIDTH = 0.31
TOP_LAYER = 0.11
LAYER_GROWTH = 1.06
PADDING_GROWTH = 1.4


def blank_survey(kind: Kind, stations: Floats, layout: Integers) -> Survey:
    """A survey that is laid out but not yet measured."""
    unknown = np.full(len(layout), np.nan)
    readings = tabulate_readings(kind, layout, unknown, unknown)
    return Survey(kind, stations, readings, ErrorModel("assumed", "none"), name="simulated")


def longest_span(survey: Survey) -> float:
    """The most metres of line that one reading covers."""
    layout = survey.layout
    x = survey.stations[np.where(layout == REMOTE, layout.max(axis=1)[:, None], layout), 0]
    return float(np.ptp(x, axis=1).max())


def fine_grid(
    survey: Survey, ground: Floats, *, x_edges: ArrayLike = (), depth_edges: ArrayLike = ()
) -> Grid:
    """Small cells under the line, growing ones around it, and edges also where they are given."""
    spacing, span = usual_spacing(survey.stations), longest_span(survey)
    start, end = survey.stations[:, 0].min(), survey.stations[:, 0].max()
    width = max(CELL_WIDTH * spacing, (end - start) / (10 * len(survey.stations)))
    x = np.arange(start - 1.6 * width, end + 2 * width, width)
    depth = np.append(0, _growing(TOP_LAYER * spacing, LAYER_GROWTH, 0.35 * span))
    depth = np.append(depth, depth[-1] + _growing(depth[-1] - depth[-2], PADDING_GROWTH, span))
    sides = _growing(width, PADDING_GROWTH, span)
    x = np.r_[x[0] - sides[::-1], x, x[-1] + sides]
    return Grid(_snap(x, x_edges), _snap(depth, depth_edges), ground)


def _growing(step: float, growth: float, reach: float) -> Floats:
    count = max(1, np.ceil(np.log1p(reach / step * (growth - 1)) / np.log(growth)))
    return np.cumsum(step * growth ** np.arange(1, count + 1))


def _snap(edges: Floats, wanted: ArrayLike) -> Floats:
    """Each wanted edge takes the place of the nearest inner one."""
    wanted = np.asarray(wanted, dtype=float)
    wanted = wanted[(wanted > edges[0]) & (wanted < edges[-1])]
    nearest = np.rint(np.interp(wanted, edges, np.arange(len(edges)))).astype(int)
    return np.union1d(np.delete(edges, nearest[(nearest > 0) & (nearest < len(edges) - 1)]), wanted)


def cell_model(truth: Truth, grid: Grid) -> Floats:
    """The mean logarithm over nine points of each cell."""
    shares = np.array([1, 3, 5]) / 6
    x, depth = (
        (edges[:-1, None] + np.diff(edges)[:, None] * shares).ravel()
        for edges in (grid.x_edges, grid.depth_edges)
    )
    z = grid.elevation(x)[:, None] - depth
    values = truth(np.broadcast_to(x[:, None], z.shape), z)
    if not (values > 0).all():
        shallowest = depth[~(values > 0).all(axis=0)][0]
        raise InputError(
            f"earth: values must stay positive, but reach zero {shallowest:.3g} m down. "
            "Lessen the negative gradient, or put a layer beneath it."
        )
    return np.log(values).reshape(grid.shape[0], 3, grid.shape[1], 3).mean(axis=(1, 3)).ravel()


def measure(survey: Survey, truth: Truth, grid: Grid) -> Floats:
    """The exact reading at every row of the survey."""
    return physics_of(survey)(survey, grid).predict(cell_model(truth, grid))


def with_values(survey: Survey, exact: Floats, noise: float | str, deviates: Floats) -> Survey:
    """The survey with values that lie `deviates` standard errors from the exact ones."""
    value = exact + Margin.parse(noise, "noise").around(exact) * deviates
    dropped = np.where(np.isfinite(value), "", "no reading is possible with these stations")
    if survey.kind == "refraction":
        dropped = np.where(value <= 0, "the time is not positive", dropped)
    readings = tabulate_readings(
        survey.kind, survey.layout, value, np.full(len(value), np.nan), dropped
    )
    return with_errors(replace(survey, readings=readings), stated=noise)
