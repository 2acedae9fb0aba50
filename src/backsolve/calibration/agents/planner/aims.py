"""The objective for each stage of a search."""

import numpy as np

from backsolve.arrays import Floats
from backsolve.calibration.agents.base import Goal
from backsolve.calibration.agents.planner.coordinates import Coordinates
from backsolve.calibration.agents.planner.objective import Objective
from backsolve.calibration.agents.planner.trail import Trail

PULL = 0.5


class Aims:
    """Each method takes the best run so far, from which an unknown noise level is estimated."""

    def __init__(self, trail: Trail, coordinates: Coordinates, goal: Goal) -> None:
        self.trail, self.coordinates, self.goal = trail, coordinates, goal
        self._even = trail.lengths[trail.blocks] ** -0.5
        self._has_curves = any(target.is_curve for target in trail.case.targets.values())

    def weights(self, index: int | None) -> Floats:
        """One over each point's noise, in tolerances."""
        weights, estimated = 1 / self.trail.noise, self.trail.estimated
        if index is not None and estimated.any():
            squares = np.sum((self.trail.misses[index] * weights)[estimated] ** 2)
            freedom = max(estimated.sum() - self.coordinates.size, 1)
            weights[estimated] /= np.sqrt(max(squares / freedom, 1e-60))
        return weights

    def rough(self, index: int | None) -> Objective:
        """With a pull to the start, which decides only what the measurements leave open."""
        objective = self._squares(index)
        cost = np.inf
        if index is not None:
            cost = objective.cost(self.trail.misses[index], self.trail.places[index])
        return objective.pulled(min(PULL, 0.2 * cost) + 1e-100, self.coordinates.start)

    def fine(self, index: int) -> Objective:
        """Least squares. The faint pull to where it stands stops it drifting along flat valleys."""
        objective, place = self._squares(index), self.trail.places[index]
        return objective.pulled(1e-4 * objective.cost(self.trail.misses[index], place), place)

    def worst(self, slack: float) -> Objective:
        size = self.coordinates.size
        return Objective(self.trail, self._even, np.zeros(size), self.coordinates.start, slack)

    def may_be_evened(self, index: int) -> bool:
        """Whether all targets might be met near a run that is about the best by least squares."""
        misfits = self.trail.misfits(self.trail.misses[index])
        plain = (self.trail.noise == 1).all() and not self.coordinates.prior_precision.any()
        # At the optimum, no step can bring the worst misfit below this.
        least = misfits @ misfits / misfits.sum()
        return not plain or (len(misfits) > 1 and least < 1.3)

    def is_exact(self, index: int) -> bool:
        """Whether the misses are as small as there is any use in making them."""
        misses = self.trail.misses[index]
        if self.coordinates.prior_precision.any():
            return False
        rounding = 1e-12 * np.linalg.norm(self.trail.measured / self.trail.tolerance)
        return bool(np.linalg.norm(misses) <= max(rounding, 0 if self._has_curves else 1e-5))

    def _squares(self, index: int | None) -> Objective:
        weights = self.weights(index) if self.goal == "best" else self._even / self.trail.noise
        coordinates = self.coordinates
        return Objective(self.trail, weights, coordinates.prior_precision, coordinates.prior_mean)
