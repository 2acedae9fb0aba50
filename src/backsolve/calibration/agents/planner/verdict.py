"""What a search reports: its best run, the intervals around it, and other optima."""

import numpy as np

from backsolve.arrays import Flags, Floats
from backsolve.calibration.agents.base import Finding
from backsolve.calibration.agents.planner.aims import Aims
from backsolve.calibration.agents.planner.belief import Belief
from backsolve.calibration.agents.planner.information import information, undetermined
from backsolve.calibration.agents.planner.intervals import intervals

# Costs within this share of each other are ties.
TIE = 2e-4
# An optimum is a rival if its chi-square is within this of the best, and it lies this many
# standard deviations away.
RIVAL_COST, RIVAL_DISTANCE = 4.0, 5.0
MOST_RIVALS = 3


def verdict(belief: Belief, aims: Aims, optima: list[int]) -> tuple[int, Finding]:
    trail, coordinates = belief.trail, aims.coordinates
    index = best_run(aims, optima)
    place, misses = trail.places[index], trail.misses[index]
    _, slopes = belief.around(index)(place)
    precision, gradient = information(trail, misses, slopes, aims.weights(index))
    low, high = intervals(coordinates, place, precision, gradient)
    is_open = undetermined(precision)
    best = trail.runs[index]
    rivals = tuple(trail.runs[i] for i in _rivals(aims, index, optima, precision, is_open))
    return index, Finding(
        best, np.minimum(low, best.point), np.maximum(high, best.point), is_open, rivals
    )


def best_run(aims: Aims, optima: list[int]) -> int:
    """The least cost. Among optima that tie, the nearest to the start, so order does not matter."""
    trail = aims.trail
    index = int(np.argmin((trail.misses**2) @ trail.noise**-2))
    costs = aims.fine(index).costs(trail.misses, trail.places)
    if aims.goal == "met" and (met := [i for i in range(len(trail)) if trail.meets(i)]):
        return min(met, key=lambda i: costs[i])
    index = int(costs.argmin())
    exact = aims.is_exact(index)
    ties = [
        i for i in optima if costs[i] <= (1 + TIE) * costs[index] or (exact and aims.is_exact(i))
    ]
    away = np.linalg.norm(trail.places - aims.coordinates.start, axis=1)
    return min([index, *ties], key=lambda i: away[i] - 0.01 * (i == index))


def _rivals(
    aims: Aims, best: int, optima: list[int], precision: Floats, is_open: Flags
) -> list[int]:
    trail = aims.trail
    costs = aims.fine(best).costs(trail.misses[[best, *optima]], trail.places[[best, *optima]])
    found = [best]
    for cost, index in sorted(zip(costs[1:], optima, strict=True)):
        steps = trail.places[found] - trail.places[index]
        separate = (((steps @ precision) * steps).sum(axis=1) > RIVAL_DISTANCE**2).all()
        visible = (np.abs(steps * ~is_open).max(axis=1) > 0.02).all()
        if separate and visible and (cost < costs[0] + RIVAL_COST or aims.is_exact(index)):
            found.append(index)
    return found[1 : MOST_RIVALS + 1]
