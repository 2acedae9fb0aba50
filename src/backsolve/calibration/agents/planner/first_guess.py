"""Where a new case's answer is expected to lie, before any run of it."""

import numpy as np

from backsolve.arrays import Floats
from backsolve.calibration.agents.planner import hazards
from backsolve.calibration.agents.planner.forecast import Forecast
from backsolve.calibration.agents.planner.knowledge import Knowledge
from backsolve.calibration.agents.planner.objective import Objective
from backsolve.calibration.agents.planner.planning import plan_freely

PRECEDENTS = 8
MOST_PLANS = 3
# The share of the differences between cases that is taken to follow no pattern seen so far.
UNPATTERNED = 0.1


def first_guesses(knowledge: Knowledge, forecast: Forecast, objective: Objective) -> Floats:
    """The forecast's optimum, sought from the remembered places that fit this case best.

    In case the model fails there, it is followed by places on the way back, and then by those.
    """
    alike = np.argsort(objective.costs(forecast.recalled(), forecast.places))[:PRECEDENTS]
    candidates = np.vstack([knowledge.coordinates.start, forecast.places[alike]])
    failures = knowledge.places(knowledge.experience.failures)
    if (is_safe := hazards.looks_safe(candidates, forecast.places, failures)).any():
        candidates = candidates[is_safe]
    misses = forecast.over(candidates)
    nearest = candidates[objective.costs(misses, candidates).argmin()]
    patterns, amounts = _discount(forecast, objective, nearest)

    def model(place: Floats) -> tuple[Floats, Floats]:
        misses, slopes = forecast.at(place)
        return misses - patterns @ (amounts @ misses), slopes - patterns @ (amounts @ slopes)

    misses -= misses @ amounts.T @ patterns.T
    origins = candidates[np.argsort(objective.costs(misses, candidates))[:MOST_PLANS]]
    best = plan_freely(model, objective, origins[0])
    for origin in origins[1:]:
        if best.cost > 0.5 * len(objective.trail.lengths) + 1:
            best = min(best, plan_freely(model, objective, origin), key=lambda p: p.cost)
    retreat = origins[0] + np.array([[1], [0.7], [0.4]]) * (best.place - origins[0])
    return np.vstack([retreat[hazards.looks_safe(retreat, forecast.places, failures)], origins])


def _discount(forecast: Forecast, objective: Objective, place: Floats) -> tuple[Floats, Floats]:
    """Two factors of the part of the misses that hidden differences between cases could explain.

    Taking it off is generalised least squares, with the covariance of the earlier cases' offsets.
    """
    deviations = objective.weights[:, None] * forecast.deviations(place)
    patterns, sizes, _ = np.linalg.svd(deviations, full_matrices=False)
    variances = sizes**2 / deviations.shape[1]
    floor = np.mean(objective.weights**2) + UNPATTERNED * variances.sum() / len(deviations)
    shares = 1 - (1 + variances / floor) ** -0.5
    return patterns * shares / objective.weights[:, None], patterns.T * objective.weights
