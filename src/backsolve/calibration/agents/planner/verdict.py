"""What a search reports: its best run, the intervals around it, and other optima."""

from dataclasses import replace

import numpy as np

from backsolve.arrays import Flags, Floats
from backsolve.calibration.agents.base import Finding
from backsolve.calibration.agents.inference.information import (
    information,
    noise_weights,
    undetermined,
)
from backsolve.calibration.agents.inference.intervals import intervals
from backsolve.calibration.agents.planner.aims import Aims
from backsolve.calibration.agents.planner.belief import Belief
from backsolve.calibration.agents.planner.objective import Objective

# An optimum is a rival if its chi-square is within this of the best, and it lies this many
# standard deviations away.
RIVAL_COST, RIVAL_DISTANCE = 4.0, 5.0
MOST_RIVALS = 3


def verdict(belief: Belief, aims: Aims, optima: list[int]) -> tuple[int, Finding]:
    """The finding, and the index of its best run."""
    trail = belief.trail
    index = _best_run(aims, optima)
    place, misses, best = trail.places[index], trail.misses[index], trail.runs[index]
    weights = noise_weights(trail, misses, len(place))
    # A search that stops within tolerance has taken too few steps to better the forecast's slopes.
    trusts_forecast = aims.goal == "met" and belief.is_guided
    slopes = belief.landscape().at(place)[1] if trusts_forecast else belief.slopes(index)
    precision, gradient = information(trail, misses, slopes, weights)
    low, high = intervals(aims.coordinates, place, precision, gradient)
    is_open = undetermined(precision)
    chi_square = replace(aims.squares(index), weights=weights)
    rivals = tuple(trail.runs[i] for i in _rivals(chi_square, index, optima, precision, is_open))
    return index, Finding(
        best, np.minimum(low, best.point), np.maximum(high, best.point), is_open, rivals
    )


def _best_run(aims: Aims, optima: list[int]) -> int:
    trail = aims.trail
    objective = aims.squares(aims.squares(None).least())
    if aims.goal == "met" and (met := [i for i in range(len(trail)) if trail.meets(i)]):
        return min(met, key=objective.of_run)
    return aims.preferred([objective.least(), *optima])


def _rivals(
    chi_square: Objective, best: int, optima: list[int], precision: Floats, is_open: Flags
) -> list[int]:
    places, found = chi_square.trail.places, [best]
    for index in sorted(optima, key=chi_square.of_run):
        steps = places[found] - places[index]
        separate = (((steps @ precision) * steps).sum(axis=1) > RIVAL_DISTANCE**2).all()
        # A difference in parameters that are reported as open anyway is no news.
        visible = (np.abs(steps * ~is_open).max(axis=1) > 0.02).all()
        if separate and visible and chi_square.of_run(index) < chi_square.of_run(best) + RIVAL_COST:
            found.append(index)
    return found[1 : MOST_RIVALS + 1]
