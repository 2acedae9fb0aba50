"""Runs that are made for what they teach."""

import numpy as np

from backsolve.arrays import Floats
from backsolve.calibration.agents.planner import hazards
from backsolve.calibration.agents.planner.local_model import LocalModel
from backsolve.calibration.agents.planner.objective import Objective
from backsolve.calibration.agents.planner.planning import Plan, Region

LONGEST_PROBE = 0.1
# Lengths of a probe, as shares of the one asked for, and how much each is preferred.
LENGTHS = {1.0: 1.0, 0.2: 0.6, 4.0: 0.7}


def first_look(model: LocalModel, turn: int) -> Floats | None:
    """A step along a parameter whose effect here is quite unknown. Ties start at number `turn`."""
    size, taylor = len(model.place), model.taylor
    doubt = taylor.doubt().diagonal() if len(model.changes) else np.ones(size)
    order = np.roll(np.arange(size), -turn)
    axis = order[np.argmax(doubt[order].round(2))]
    # In a noisy model the doubt stays, however many looks are taken.
    if doubt[axis] < 0.5 or (taylor.noise > 0.01 and len(model.changes) > 2 * size):
        return None
    length = min(LONGEST_PROBE, 0.3 / taylor.rates[axis])
    inward = 1 if model.place[axis] <= 0.5 else -1
    for share in (1, -1, 0.2, -0.2):
        place = model.place.copy()
        place[axis] += inward * share * length
        is_clear = hazards.clearance(place[None], model.trail.failed) > 0.1 * length
        if 0 <= place[axis] <= 1 and is_clear:
            return place
    return None


def worthwhile_probe(
    model: LocalModel, objective: Objective, plan: Plan, region: Region, worth: float
) -> Floats | None:
    """A probe, if doubt about the slopes hides more gain than `worth` and one run would help."""
    stakes = _stakes(model, objective, plan, region)
    hidden = np.vdot(stakes, model.taylor.doubt())
    if not hidden > worth:
        return None
    length = min(max(region.distance(plan.place), 0.1 * region.radius), LONGEST_PROBE)
    place, uncovered = _best_probe(model, stakes, length, plan.place - model.place)
    return place if uncovered > 0.3 * hidden / len(place) else None


def _stakes(model: LocalModel, objective: Objective, plan: Plan, region: Region) -> Floats:
    """The matrix whose product with the doubt has the hidden gain as its trace.

    The hidden gain is how much further the cost is expected to fall once the slopes are known.
    An error e in the gradient hides ``e' H⁻¹ e``, as far as the region allows.
    """
    taylor, size = model.taylor, len(plan.place)
    runs, points = model.changes.shape
    hessian, gradient = objective.quadratic(plan.misses, plan.slopes, plan.place)
    residuals = objective.residuals(plan.misses)
    weighted = model.changes * objective.weights
    # Few runs say little of how the cost bends, so one run's worth of the average is added.
    average = taylor.energy(weighted) / runs * (residuals @ residuals) / min(points, 10)
    scale = (taylor.energy(weighted @ residuals) + average) / (max(runs - size, 0) + 1)
    variances = scale * np.maximum(taylor.doubt().diagonal(), 0) * taylor.rates**2
    outward = np.where(plan.place <= 0, gradient, np.where(plan.place >= 1, -gradient, 0))
    free = outward <= 2 * np.sqrt(variances)
    damping = np.sqrt(np.sum(free * variances / region.metric**2)) / region.radius
    hessian += np.diag(damping * region.metric**2 + 1e-13 * hessian.diagonal() + 1e-100)
    result = np.zeros((size, size))
    result[np.ix_(free, free)] = np.linalg.inv(hessian[np.ix_(free, free)])
    return scale * result * np.outer(taylor.rates, taylor.rates)


def _best_probe(
    model: LocalModel, stakes: Floats, length: float, downhill: Floats
) -> tuple[Floats, float]:
    """The place whose run would uncover most of the hidden gain, and how much."""
    taylor, doubt = model.taylor, model.taylor.doubt()
    direction = np.ones(len(downhill))
    for _ in range(6):
        direction = stakes @ (doubt @ direction)
        direction /= np.linalg.norm(direction) + 1e-300
    directions = np.vstack([np.eye(len(direction)), doubt @ direction / taylor.rates])
    directions /= np.linalg.norm(directions * model.metric, axis=1, keepdims=True) + 1e-300
    directions *= np.where(directions @ downhill < 0, -1, 1)[:, None]
    directions = np.vstack([directions, -directions])
    steps = np.vstack([share * length * directions for share in LENGTHS])
    preference = np.kron(list(LENGTHS.values()), np.repeat([1, 0.9], len(directions) // 2))
    places = np.clip(model.place + steps, 0, 1)
    # A probe cut short by a bound is only a last resort.
    kept = np.linalg.norm(places - model.place, axis=1) / (np.linalg.norm(steps, axis=1) + 1e-300)
    news = taylor.news(places - model.place)
    is_safe = hazards.looks_safe(places, model.trail.places, model.trail.failed)
    worth = ((news @ stakes) * news).sum(axis=1) * np.where(is_safe, 1, 1e-3)
    best = np.argmax(worth * preference * kept)
    return places[best], float(worth[best])
