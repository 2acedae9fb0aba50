"""The objective for each stage of a search."""

import numpy as np

from backsolve.calibration.agents.base import Goal
from backsolve.calibration.agents.inference.coordinates import Coordinates
from backsolve.calibration.agents.inference.trail import Trail
from backsolve.calibration.agents.planner.objective import Objective

# The cost, in squared tolerances, of straying from the start by the box's whole width.
PULL = 0.5
# Costs within this share of each other are ties.
TIE = 4e-4


class Aims:
    """An `index` is the best run so far, from which an unknown noise level is estimated."""

    def __init__(self, trail: Trail, coordinates: Coordinates, goal: Goal) -> None:
        self.trail, self.coordinates, self.goal = trail, coordinates, goal
        # A curve is judged by its root mean square, so to meet it, it counts as one number.
        self._even = trail.lengths[trail.blocks] ** -0.5
        self._has_curves = any(target.is_curve for target in trail.case.targets.values())

    def squares(self, index: int | None) -> Objective:
        """Least squares, with the priors."""
        weights, coordinates = 1 / self.trail.noise, self.coordinates
        if self.goal == "met":
            weights *= self._even
        elif index is not None:
            level = self.trail.noise_level(self.trail.misses[index], coordinates.size)
            weights[self.trail.estimated] /= max(level, 1e-30)
        return Objective(self.trail, weights, coordinates.prior_precision, coordinates.prior_mean)

    def rough(self, index: int | None) -> Objective:
        """With a pull to the start, which decides only what the measurements leave open."""
        objective = self.squares(index)
        cost = np.inf if index is None else objective.of_run(index)
        return objective.pulled(min(PULL, 0.2 * cost) + 1e-100, self.coordinates.start)

    def fine(self, index: int) -> Objective:
        """With a faint pull to where it stands, which stops it drifting along flat valleys."""
        objective = self.squares(index)
        return objective.pulled(1e-4 * objective.of_run(index), self.trail.places[index])

    def worst(self, slack: float) -> Objective:
        """Zero wherever no misfit exceeds `slack`."""
        size = self.coordinates.size
        return Objective(self.trail, self._even, np.zeros(size), self.coordinates.start, slack)

    def preferred(self, runs: list[int]) -> int:
        """The least costly run or, of those that tie with it, the nearest to the start."""
        costs = self.squares(runs[0]).costs(self.trail.misses[runs], self.trail.places[runs])
        least, limit = runs[costs.argmin()], (1 + TIE) * costs.min()
        ties = [i for i, cost in zip(runs, costs, strict=True) if cost <= limit or self.is_exact(i)]
        return min(ties, key=lambda i: self.from_start(i) - 0.01 * (i == least))

    def from_start(self, index: int) -> float:
        return float(np.linalg.norm(self.trail.places[index] - self.coordinates.start))

    def gain(self, index: int, other: int) -> float:
        """The share of the `other` run's cost that this one saves."""
        objective = self.squares(index)
        return 1 - objective.of_run(index) / (objective.of_run(other) + 1e-300)

    def beats(self, index: int, other: int, share: float) -> bool:
        return not self.is_exact(other) and self.gain(index, other) > share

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
