"""The best place on a learned model, within the box and a trust region."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple, TypeAlias

import numpy as np

from backsolve.arrays import Flags, Floats
from backsolve.calibration.agents.planner.algebra import cholesky, solve
from backsolve.calibration.agents.planner.objective import Objective

Model: TypeAlias = Callable[[Floats], tuple[Floats, Floats]]


class Plan(NamedTuple):
    place: Floats
    cost: float
    misses: Floats
    slopes: Floats


@dataclass(frozen=True, eq=False)
class Region:
    """The places with ``|metric * (place - centre)| <= radius``, on the near side of a fence.

    fence: (normal, limit), which allows ``normal @ place <= limit``.
    """

    centre: Floats
    metric: Floats
    radius: float
    fence: tuple[Floats, float] | None = None

    def distance(self, place: Floats) -> float:
        return float(np.linalg.norm(self.metric * (place - self.centre)))


def plan(model: Model, objective: Objective, region: Region, *, steps: int = 10) -> Plan:
    """Levenberg-Marquardt from the centre of the region."""
    misses, slopes = model(region.centre)
    best = Plan(region.centre, objective.cost(misses, region.centre), misses, slopes)
    first_cost, damping = best.cost, 0.0
    hessian, gradient = objective.quadratic(misses, slopes, best.place)
    for _ in range(steps):
        step = _step(hessian + damping * np.diag(region.metric**2), gradient, best.place, region)
        curvature = step @ hessian @ step
        promised = -2 * gradient @ step - curvature
        if not promised > 0.003 * min(first_cost - best.cost, best.cost):
            break
        place = np.clip(best.place + step, 0, 1)
        misses, slopes = model(place)
        cost = objective.cost(misses, place)
        if best.cost - cost < 0.25 * promised:
            length = float(np.sum((region.metric * step) ** 2))
            damping = max(4 * damping, float(promised + curvature) / length)
        else:
            damping /= 4
        if cost < best.cost:
            best = Plan(place, cost, misses, slopes)
            hessian, gradient = objective.quadratic(misses, slopes, place)
    return best


def plan_freely(model: Model, objective: Objective, origin: Floats) -> Plan:
    """The optimum within a good third of the box from `origin`."""
    size = len(origin)
    return plan(model, objective, Region(origin, np.ones(size), 0.35 * size**0.5), steps=8)


def _step(hessian: Floats, gradient: Floats, place: Floats, region: Region) -> Floats:
    step = _step_in_ball(hessian, gradient, place, region)
    if region.fence is not None:
        normal, limit = region.fence
        if normal @ (place + step) > limit:
            stiffness = 1e4 * hessian.trace()
            hessian = hessian + stiffness * np.outer(normal, normal)
            gradient = gradient + stiffness * (normal @ place - limit) * normal
            step = _step_in_ball(hessian, gradient, place, region)
    return step


def _step_in_ball(hessian: Floats, gradient: Floats, place: Floats, region: Region) -> Floats:
    """Newton's method on the multiplier of the trust region, as Moré and Sorensen do."""
    metric, away = region.metric**2, place - region.centre
    multiplier, step = 0.0, np.zeros_like(place)
    hessian = hessian + np.diag(1e-14 * hessian.diagonal() + 1e-100)
    for _ in range(8):
        damped = hessian + np.diag(multiplier * metric) if multiplier else hessian
        step, free, factor = _step_in_box(
            damped, gradient + multiplier * metric * away, place, step
        )
        pull = metric * (away + step)
        length = np.sqrt(pull @ (away + step))
        if length <= 1.1 * region.radius:
            return step
        give = pull[free] @ solve(factor, pull[free]) if free.any() else 0.0
        newton = (length / region.radius - 1) * length**2 / give if give > 0 else np.inf
        ceiling = np.sqrt(np.sum((gradient - hessian @ away) ** 2 / metric)) / region.radius
        multiplier = min(multiplier + newton, np.sqrt(ceiling * max(multiplier, 1e-8 * ceiling)))
    return (away + step) * (region.radius / length) - away


def _step_in_box(
    hessian: Floats, gradient: Floats, place: Floats, step: Floats
) -> tuple[Floats, Flags, Floats]:
    """An active-set method from a feasible `step`. Also the free parameters, and their factor."""
    low, high = -place, 1 - place
    slope = gradient + hessian @ step
    free = ~(((step <= low) & (slope > 0)) | ((step >= high) & (slope < 0)))
    factor = hessian
    for _ in range(2 * len(place) + 2):
        if not free.any():
            break
        factor = cholesky(hessian if free.all() else hessian[free][:, free])
        move = np.zeros(len(place))
        move[free] = -solve(factor, slope[free])
        solved = free.copy()
        end = step + move
        if (outside := (end < low) | (end > high)).any():
            bound = np.where(move < 0, low, high)
            shares = np.divide(bound - step, move, out=np.ones(len(move)), where=outside)
            first = shares.argmin()
            step = np.clip(step + shares[first] * move, low, high)
            step[first], free[first] = bound[first], False
            slope = gradient + hessian @ step
            continue
        if free.all():
            return end, free, factor
        step, slope = end, gradient + hessian @ end
        inward = np.where(free, 0, np.where(step <= low, -slope, slope))
        if inward.max() <= 0:
            return step, free, factor
        free[inward.argmax()] = True
    return step, (solved if free.any() else free), factor
