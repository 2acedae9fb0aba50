"""The policy of the default search: which structural move to make on which earth."""

from collections import Counter
from itertools import product

import numpy as np

from backsolve.arrays import Floats
from backsolve.imaging.search.candidate import Candidate, refine
from backsolve.imaging.search.kinds import KINDS, PICTURES, family_of, kind_of
from backsolve.imaging.search.loop import Policy, Venture
from backsolve.imaging.search.moves import MOVES
from backsolve.learning.q_table import QTable, epsilon_greedy

STANDINGS = ("best", "close", "behind", "far behind", "outclassed")
# How far above the lowest cost each standing but the last may lie, for each reading.
STANDING_GAPS = np.array([0, 0.05, 0.4, 1.0])
STATES = [f"{kind}, {standing}" for kind, standing in product(KINDS, STANDINGS)]
# A cost lower by less than this is no evidence of anything.
SIGNIFICANT = 3.0
GREATEST_REWARD = 0.03
DISCOUNT = 0.8
USUAL_BUDGET = 400
# The share of the error that one forward solve must remove to be worth its time.
PRICE = 1e-4
LONG_SHOT = 0.005


class Structural(Policy):
    """Keeps the best earth of each family as a parent, since a poor sketch may lead to the truest.

    A value is the share of the error that a move is expected to remove, less the price of its
    solves. Moves of no value are made only to explore.
    """

    def __init__(self, first: Candidate, values: Floats, *, readings: int, budget: int) -> None:
        # A generous budget says that solves are cheap, which makes long shots worth a try.
        thrift = USUAL_BUDGET / max(budget, USUAL_BUDGET)
        values, self.price = values + LONG_SHOT * (1 - thrift), PRICE * thrift
        self.table = QTable(values, rate=0.35, discount=DISCOUNT)
        self.states, self.actions = STATES, list(MOVES)
        self.epsilon, self.iterations, self.patience = 0.15, 24, max(4, budget // 100)
        self.gaps = readings * STANDING_GAPS
        self.refine = refine
        self.leaders = {family_of(first.earth): first}
        self.tried: Counter[tuple[Candidate, str]] = Counter()
        # The state of each candidate as it became a leader.
        self.promoted = {first: self.state_of(first)}

    @property
    def lowest_cost(self) -> float:
        return min(leader.cost for leader in self.leaders.values())

    def state_of(self, candidate: Candidate) -> int:
        standing = int(np.searchsorted(self.gaps, candidate.cost - self.lowest_cost))
        return KINDS.index(kind_of(candidate.earth)) * len(STANDINGS) + standing

    def options(self) -> list[Venture]:
        return [
            Venture(leader, name, move, self.state_of(leader), action)
            for leader in self.leaders.values()
            for action, (name, move) in enumerate(MOVES.items())
            if self.tried[leader, name] < move.repeats and move.suits(leader.earth)
        ]

    def choose(self, count: int, epsilon: float, rng: np.random.Generator) -> list[Venture]:
        options = self.options()
        values = np.array([self.table.values[option.state, option.action] for option in options])
        open_, chosen = np.ones(len(options), dtype=bool), list[Venture]()
        while len(chosen) < count and np.any(values[open_] > 0):
            index = epsilon_greedy(values, epsilon, rng, open_)
            open_[index] = False
            chosen.append(options[index])
        self.tried.update((venture.parent, venture.name) for venture in chosen)
        return chosen

    def rewards(self, venture: Venture, child: Candidate) -> tuple[float, float]:
        """The truth is unknown here, so a fall in cost stands in for a fall in error."""
        falls = self.lowest_cost - np.array([child.early_cost, child.cost])
        short, long = GREATEST_REWARD * np.tanh(np.maximum(falls, 0) / self.gaps[1])
        return float(short) / 2 - self.price * child.solves, float(long) / 2

    def hear(self, ventures: list[Venture], children: list[Candidate]) -> bool:
        before, promoted = self.lowest_cost, []
        for venture, child in sorted(zip(ventures, children, strict=True), key=lambda p: p[1].cost):
            if self._leads(child, venture.parent):
                self.leaders[family_of(child.earth)] = child
                promoted.append(child)
        self.promoted |= {child: self.state_of(child) for child in promoted}
        return any(child.cost < before + self.gaps[2] for child in promoted)

    def _leads(self, child: Candidate, parent: Candidate) -> bool:
        """A sketch that has only gained a useless part would repeat its parent's line."""
        family = family_of(child.earth)
        rivals = [self.leaders[family]] if family in self.leaders else []
        if kind_of(parent.earth) not in PICTURES and family >= family_of(parent.earth):
            rivals.append(parent)
        return all(child.cost < rival.cost - SIGNIFICANT for rival in rivals)
