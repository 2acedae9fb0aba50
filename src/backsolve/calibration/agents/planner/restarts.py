"""Which kind of restart to try when a search is stuck, and for how long."""

from collections.abc import Container
from dataclasses import dataclass, field

import numpy as np

from backsolve.calibration.agents.base import Goal
from backsolve.learning.q_table import QTable

# Each kind of restart, with its value before any has been tried.
MOVES = {"forecast": 0.5, "valley": 0.45, "precedent": 0.45, "far": 0.4}
EPSILON, RATE = 0.25, 0.2
WASTED = -0.2


@dataclass(eq=False)
class Restarts:
    """A bandit over the kinds of restart, rewarded for finding a better optimum.

    stuck: how many cases have come to rest short of their goal, or of being sure of it.
    rescued: in how many of those a restart found something clearly better.
    rugged: how many had optima that were only a little worse than the best.
    """

    table: QTable = field(default_factory=lambda: QTable(np.array([[*MOVES.values()]]), RATE))
    stuck: int = 0
    rescued: int = 0
    rugged: int = 0

    def choose(self, possible: Container[str], rng: np.random.Generator) -> str:
        allowed = np.array([move in possible for move in MOVES])
        return [*MOVES][self.table.choose(0, EPSILON, rng, allowed)]

    def reward(self, move: str, *, improved: bool, was_new: bool) -> None:
        reward = 1.0 if improved else 0.0 if was_new else WASTED
        self.table.update(0, [*MOVES].index(move), reward, 0.0)

    def note_case(self, *, rescued: bool, rugged: bool) -> None:
        self.stuck += 1
        self.rescued += rescued
        self.rugged += rugged

    def patience(self, goal: Goal, size: int, others: int, runners_up: int) -> float:
        """How many runs restarts may spend in a row without finding anything better.

        That grows with each sign that the model has several optima: the `others` found in this
        case, the `runners_up` among those, and what became of earlier cases.
        """
        cases = self.stuck + 1
        if goal == "met":
            return max(size + 1, 8) * (1.3 + others**1.5 + 40 * self.rescued / cases)
        # Here every case is restarted, so a model that seldom gains by it must be spared soon.
        # One other optimum, or one rescue, is often just a mirror solution.
        suspicion = 5 / cases + 1.5 * max(others - 1, 0) + 3 * runners_up
        record = (20 * (self.rugged + max(self.rescued - 1, 0)) + 2 * self.rescued) / cases
        return (size + 1) * min(suspicion + record, 9)
