"""Runs that are made for what they teach."""

from collections.abc import Callable

import numpy as np

from backsolve.arrays import Flags, Floats
from backsolve.calibration.agents.planner.belief import LocalModel
from backsolve.calibration.agents.planner.objective import Objective
from backsolve.calibration.agents.planner.planning import Plan, Region

# Lengths of a probe, as shares of the one asked for, and how much each is preferred.
LENGTHS = {1.0: 1.0, 0.2: 0.6, 4.0: 0.7}


def stakes(model: LocalModel, objective: Objective, plan: Plan, region: Region) -> Floats:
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


def best_probe(
    model: LocalModel,
    stakes: Floats,
    length: float,
    downhill: Floats,
    is_safe: Callable[[Floats], Flags],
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
    lessons = taylor.lessons(places - model.place)
    worth = ((lessons @ stakes) * lessons).sum(axis=1) * np.where(is_safe(places), 1, 1e-3)
    best = np.argmax(worth * preference * kept)
    return places[best], float(worth[best])
