"""Where to start again when a search is stuck, and whether that tends to pay."""

from dataclasses import dataclass, field

import numpy as np

from backsolve.arrays import Flags
from backsolve.learning.q_table import QTable

MOVES = ("forecast", "precedent", "far", "hop")
EPSILON = 0.25


@dataclass(eq=False)
class Restarts:
    """A bandit over the kinds of restart, rewarded for finding a better optimum.

    tried, paid: how many cases were restarted, and in how many that found something.
    """

    table: QTable = field(default_factory=lambda: QTable(np.array([[0.5, 0.45, 0.4, 0.35]]), 0.2))
    tried: int = 0
    paid: int = 0

    def choose(self, allowed: Flags, rng: np.random.Generator) -> str:
        return MOVES[self.table.choose(0, EPSILON, rng, allowed)]

    def reward(self, move: str, reward: float) -> None:
        self.table.update(0, MOVES.index(move), reward, 0.0)
