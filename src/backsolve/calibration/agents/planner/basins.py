"""The separate optima that one search has come across."""

import numpy as np

from backsolve.arrays import Floats
from backsolve.calibration.agents.planner.aims import Aims
from backsolve.calibration.agents.planner.belief import Belief
from backsolve.calibration.agents.planner.planning import Plan

# Two ends are one optimum if they are this close in each parameter, on average,
CLOSE = 0.025
# or if their misses differ by less than this share, as along a flat valley,
ALIKE = {"met": 0.25, "best": 0.03}
# unless the newer one's cost is below this share of the other's.
LOWER = {"met": 0.8, "best": 0.995}
# A misfit, in tolerances, that may be due to nothing but an unfinished descent.
NEGLIGIBLE = 0.02


class Basins:
    """optima: the best run of each basin, as an index into the trail."""

    def __init__(self, aims: Aims, belief: Belief) -> None:
        self.aims, self.belief, self.trail = aims, belief, aims.trail
        self.optima: list[int] = []

    @property
    def best(self) -> int:
        return self.aims.preferred(self.optima)

    def add(self, index: int, *, returned: bool = False) -> bool:
        """Note where a search ended, or was stopped on its way back. Says whether that is new."""
        twin = self._twin(self.trail.places[index], self.trail.misses[index], however_low=True)
        if twin is None and not returned:
            self.optima.append(index)
            return True
        twin = self.best if twin is None else twin
        self.move(twin, self.aims.preferred([twin, index]))
        return False

    def move(self, index: int, better: int) -> None:
        self.optima[self.optima.index(index)] = better

    def is_within(self, index: int, factor: float) -> bool:
        """Whether a run costs at most `factor` times the best, or is next to nothing off it."""
        best = self.best
        objective = self.aims.squares(best)
        negligible = NEGLIGIBLE**2 * float(objective.weights @ objective.weights)
        return objective.of_run(index) < factor * (objective.of_run(best) + negligible)

    def runners_up(self) -> int:
        """How many optima are slightly worse than the best. They are the mark of rugged ground."""
        best = self.best
        return sum(0.003 < self.aims.gain(best, index) < 0.1 for index in self.optima)

    def near_ties(self) -> list[int]:
        """Up to two optima that are nearer the start than the best, and may prove as good."""
        limit = self.aims.from_start(self.best) - 0.01
        nearer = [index for index in self.optima if self.aims.from_start(index) < limit]
        ties = [index for index in nearer if self.is_within(index, 1.02)]
        return sorted(ties, key=self.aims.from_start)[:2]

    def holds(self, index: int) -> bool:
        return self._twin(self.trail.places[index], self.trail.misses[index]) is not None

    def awaits(self, plan: Plan) -> bool:
        """Whether a plan only leads back to a known optimum."""
        return self._twin(plan.place, plan.misses) is not None

    def _twin(self, place: Floats, misses: Floats, *, however_low: bool = False) -> int | None:
        goal = self.aims.goal
        for index in self.optima:
            known = self.trail.misses[index]
            close = np.mean((place - self.trail.places[index]) ** 2) < CLOSE**2
            alike = np.linalg.norm(misses - known) < ALIKE[goal] * np.linalg.norm(known) + 1e-3
            lower = misses @ misses < LOWER[goal] * known @ known and not however_low
            if not lower and (close or (alike and (goal == "met" or self._is_level(place, index)))):
                return index
        return None

    def _is_level(self, place: Floats, index: int) -> bool:
        """Whether no ridge parts a place from a run. Mirror solutions have the same misses too."""
        ends = np.array([place, self.trail.places[index]])
        first, last, middle = self.belief.landscape().over(np.vstack([ends, ends.mean(axis=0)]))
        bulge = self.trail.misfits(middle - (first + last) / 2).max()
        return bool(bulge < 0.3 * self.trail.misfits(self.trail.misses[index]).max() + NEGLIGIBLE)
