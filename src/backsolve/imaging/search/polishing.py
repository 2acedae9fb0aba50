"""Bring a blend of earths back to the readings, which the mean of well-fitting earths may miss."""

from dataclasses import replace

import numpy as np

from backsolve.arrays import Floats
from backsolve.imaging.local.descent import Descent
from backsolve.imaging.local.roughness import Roughness
from backsolve.imaging.search.site import Site

MOST_CHECKS = 4
# Even ground that every earth agrees on may move by this share of the usual doubt.
LEAST_DOUBT = 0.5


def polish(site: Site, blend: Floats, doubt: Floats, chi2: float) -> tuple[Floats, int]:
    """The least change that reaches `chi2`, made where the blend is in most `doubt`.

    Both are on the fine grid. Also gives the forward solves that were spent.
    """
    coarse, goal = site.coarsened(blend), chi2 * site.readings
    best, residuals, solves = blend, site.fine_misfit.residuals(blend), 1
    if residuals @ residuals <= goal:
        return best, solves
    roughness = _loosened(site.roughness, site.picture(site.coarsened(doubt)))
    descent = Descent(site.misfit, coarse, coarse, roughness, site.limits)
    least, smoothing = residuals @ residuals, site.smoothing
    for _ in range(MOST_CHECKS):
        # Shifted to agree with the fine grid. A rejected reading has no weight, and no shift.
        shift = residuals / np.maximum(site.misfit.weights, 1e-300)
        descent.misfit = replace(site.misfit, observed=descent.response + shift)
        for _ in range(2):
            if descent.residuals @ descent.residuals > 0.99 * goal:
                smoothing = _step_towards(descent, smoothing, 0.98 * goal)
        model = site.clip(blend + site.refined(descent.model - coarse))
        residuals, solves = site.fine_misfit.residuals(model), solves + 1
        if residuals @ residuals < least:
            best, least = model, residuals @ residuals
        if least <= 1.01 * goal:
            break
    return best, solves + descent.solves


def _loosened(roughness: Roughness, doubt: Floats) -> Roughness:
    stiffness = 1 / (doubt / (np.median(doubt) + 1e-9) + LEAST_DOUBT) ** 2
    along, down = stiffness[1:] * stiffness[:-1], stiffness[:, 1:] * stiffness[:, :-1]
    return Roughness(roughness.along * np.sqrt(along), roughness.down * np.sqrt(down))


def _step_towards(descent: Descent, smoothing: float, goal: float) -> float:
    """Advance with the greatest smoothing that promises the goal, and give that smoothing."""
    tangent = descent.tangent(smoothing)
    tangent.step(smoothing)
    smoothings = smoothing * np.geomspace(1000, 0.1, 41)
    reached = np.sum(tangent.trade_off(smoothings)[0] ** 2, axis=1) <= goal
    smoothing = float(smoothings[reached.argmax() if reached.any() else -1])
    descent.advance(smoothing, tangent)
    return smoothing
