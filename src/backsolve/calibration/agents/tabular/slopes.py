"""Intervals at no extra runs: each action moves one parameter, so each gives a slope."""

import numpy as np

from backsolve.arrays import Floats
from backsolve.calibration.agents.base import Finding
from backsolve.calibration.agents.inference.coordinates import Coordinates
from backsolve.calibration.agents.inference.information import information, undetermined
from backsolve.calibration.agents.inference.intervals import intervals
from backsolve.calibration.agents.inference.trail import Trail
from backsolve.calibration.agents.tabular.exploration import Log
from backsolve.calibration.agents.tabular.moves import MULTIPLES
from backsolve.calibration.agents.tabular.readout import Readout
from backsolve.calibration.case import Case
from backsolve.calibration.parameter import Box
from backsolve.calibration.run import Run

NEAREST_STEPS = 5
NEAR = 0.1  # in the unit box


def finding(
    box: Box, log: Log, readout: Readout, case: Case, best: Run, runs: list[Run]
) -> Finding:
    jacobian = _logged_slopes(log, readout, case, best.point)
    for parameter, slope in _own_slopes(case, best, runs).items():
        jacobian[:, parameter] = slope
    coordinates = Coordinates(box)
    place = coordinates.place(best.point)
    trail = Trail(case, len(box), lambda case, length: np.linspace(0, 1, length))
    trail.add(best, place)
    point_per_place = coordinates.span * (best.point + 1 / coordinates.stretch)
    slopes = trail.noise[:, None] * jacobian * point_per_place
    precision, gradient = information(trail, trail.misses[0], slopes, 1 / trail.noise)
    low, high = intervals(coordinates, place, precision, gradient)
    return Finding(
        best, np.minimum(low, best.point), np.maximum(high, best.point), undetermined(precision)
    )


def _logged_slopes(log: Log, readout: Readout, case: Case, point: Floats) -> Floats:
    """(residuals, parameters), from the nearest logged steps along each parameter."""
    columns = np.concatenate([readout.columns_of(*named) for named in case.targets.items()])
    noise = np.concatenate([target.noise for target in case.targets.values()])
    distance = np.square(log.points - point).sum(axis=1)
    slopes = np.zeros((len(columns), len(point)))
    for parameter in range(len(point)):
        rows = np.flatnonzero(log.actions // len(MULTIPLES) == parameter)
        rows = rows[np.argsort(distance[rows] + distance[rows - 1])[:NEAREST_STEPS]]
        if len(rows):
            rise = readout.wrapped((log.outputs[rows] - log.outputs[rows - 1])[:, columns], columns)
            step = log.points[rows, parameter] - log.points[rows - 1, parameter]
            slopes[:, parameter] = np.nan_to_num(rise).T @ (1 / step) / len(rows)
    return slopes / noise[:, None]


def _own_slopes(case: Case, best: Run, runs: list[Run]) -> dict[int, Floats]:
    """Where the case itself took a step near its best run. These come first: they are its own."""
    near = [run for run in runs if np.abs(run.point - best.point).max() < NEAR]
    near.sort(key=lambda run: float(np.square(run.point - best.point).sum()))
    points = np.array([run.point for run in near])
    slopes: dict[int, Floats] = {}
    for later, run in enumerate(near):
        differs = points[:later] != run.point
        for earlier in np.flatnonzero(differs.sum(axis=1) == 1):
            parameter, other = int(differs[earlier].argmax()), near[earlier]
            if parameter not in slopes:
                rise = case.residuals(run.outputs) - case.residuals(other.outputs)
                slopes[parameter] = rise / (run.point - other.point)[parameter]
    return slopes
