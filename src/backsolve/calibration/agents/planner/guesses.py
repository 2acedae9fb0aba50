"""Places from which to start, found on the shared forecast at no cost in runs."""

import numpy as np

from backsolve.arrays import Floats
from backsolve.calibration.agents.planner import hazards
from backsolve.calibration.agents.planner.forecast import Forecast
from backsolve.calibration.agents.planner.knowledge import Knowledge
from backsolve.calibration.agents.planner.objective import Objective
from backsolve.calibration.agents.planner.planning import Model, Plan, Region, plan

FLOOR = 0.1
CANDIDATES = 24
GLS = 1


def first_guess(
    knowledge: Knowledge, forecast: Forecast, objective: Objective, rng: np.random.Generator
) -> Floats:
    candidates = np.vstack([knowledge.coordinates.start, _precedents(knowledge, CANDIDATES)])
    misses = forecast.over(candidates)
    nearest = candidates[objective.costs(misses, candidates).argmin()]
    discount = _discount(forecast, objective, nearest)

    def model(place: Floats) -> tuple[Floats, Floats]:
        misses, slopes = forecast.at(place)
        return misses - discount[0] @ (discount[1] @ misses), slopes - discount[0] @ (
            discount[1] @ slopes
        )

    misses -= misses @ discount[1].T @ discount[0].T
    order = np.argsort(objective.costs(misses, candidates))
    best = _plan_from(model, objective, candidates[order[0]])
    for other in order[1:3]:
        if best.cost > 0.5 * len(objective.trail.lengths) + 1:
            best = min(best, _plan_from(model, objective, candidates[other]), key=lambda p: p.cost)
    good = forecast.places
    for share in (1, 0.7, 0.4):
        place = candidates[order[0]] + share * (best.place - candidates[order[0]])
        if hazards.looks_safe(place[None], good, knowledge.places(knowledge.experience.failures)):
            return place
    return candidates[order[0]]


def fresh_guess(
    knowledge: Knowledge,
    forecast: Forecast,
    objective: Objective,
    visited: Floats,
    rng: np.random.Generator,
) -> Plan | None:
    """The best of the forecast's optima that are away from the `visited` places."""
    size = knowledge.coordinates.size
    remembered = forecast.places[rng.permutation(len(forecast.places))[:60]]
    candidates = np.vstack([remembered, rng.random((40, size))])
    near = 0.04 * size**0.5
    candidates = candidates[hazards.clearance(candidates, visited) > 2 * near]
    order = np.argsort(objective.costs(forecast.over(candidates), candidates))
    plans = [_plan_from(forecast.at, objective, candidates[index]) for index in order[:4]]
    plans = [p for p in plans if hazards.clearance(p.place[None], visited) > near]
    return min(plans, key=lambda p: p.cost, default=None)


def _precedents(knowledge: Knowledge, count: int) -> Floats:
    places = knowledge.solutions[-2 * count :]
    memories = knowledge.experience.memories
    spread = np.linspace(0, len(memories) - 1, max(2 * count - len(places), 8)).astype(int)
    return np.array([*places, *(memories[index].place for index in np.unique(spread))])


def _plan_from(model: Model, objective: Objective, place: Floats) -> Plan:
    size = len(place)
    return plan(model, objective, Region(place, np.ones(size), 0.35 * size**0.5), steps=8)


def _discount(forecast: Forecast, objective: Objective, place: Floats) -> tuple[Floats, Floats]:
    """Two factors of the part of the misses that hidden differences between cases could explain."""
    deviations = objective.weights[:, None] * forecast.deviations(place)
    patterns, sizes, _ = np.linalg.svd(deviations, full_matrices=False)
    variances = sizes**2 / deviations.shape[1]
    floor = np.mean(objective.weights**2) + FLOOR * variances.sum() / len(deviations)
    shares = GLS * (1 - (1 + variances / floor) ** -0.5)
    return patterns * shares / objective.weights[:, None], patterns.T * objective.weights
