"""A long step that spoils the fit as little as possible. Rival optima tend to lie that way."""

from dataclasses import replace

import numpy as np

from backsolve.arrays import Floats
from backsolve.calibration.agents.planner import hazards
from backsolve.calibration.agents.planner.belief import Landscape
from backsolve.calibration.agents.planner.objective import Objective
from backsolve.calibration.agents.planner.planning import plan_freely

CANDIDATES = 24
# A candidate counts for half if it is expected to raise the cost by this share.
RISE = 0.3
# Being further than this from every run is no further merit.
CLEAR = 0.2


def along_valley(
    landscape: Landscape, objective: Objective, base: int, rng: np.random.Generator
) -> Floats:
    """Move one parameter from the run `base` to a new value, and let the others make up for it."""
    trail = objective.trail
    place, cost = trail.places[base], objective.of_run(base) + 1e-12
    hessian, _ = objective.quadratic(*landscape.at(place), place)
    covariance = np.linalg.inv(hessian + np.diag(0.01 * cost + 1e-12 * hessian.diagonal()))
    axes = rng.integers(len(place), size=CANDIDATES)
    shifts = rng.uniform(-0.1, 1.1, CANDIDATES).clip(0, 1) - place[axes]
    forces = shifts / covariance.diagonal()[axes]
    places = (place + covariance[axes] * forces[:, None]).clip(0, 1)
    novelty = np.minimum(hazards.clearance(places, trail.tried), CLEAR)
    chosen = np.argmax(novelty / (1 + shifts * forces / (RISE * cost)))
    held = np.arange(len(place)) == axes[chosen]
    holding = replace(
        objective,
        stiffness=np.where(held, 1e4 * cost, objective.stiffness),
        anchor=np.where(held, places[chosen], objective.anchor),
    )
    return plan_freely(landscape.at, holding, places[chosen]).place
