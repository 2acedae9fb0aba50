"""The policy as the paper wrote it: perturb the model of highest Q, on the smooth cost."""

from dataclasses import replace

import numpy as np

from backsolve.imaging.search.candidate import EARLY_ITERATIONS, Candidate
from backsolve.imaging.search.loop import Policy, Venture
from backsolve.imaging.search.mosaic import Mosaic
from backsolve.imaging.search.moves.perturb import PERTURB
from backsolve.imaging.search.site import Site, chi2_of
from backsolve.learning.q_table import QTable

STATIONARY_CHANGE = 0.005


def descend(site: Site, mosaic: Mosaic, *, solves: int, **_: object) -> Candidate:
    """Damped least squares. The cost is the misfit plus the local inversion's smoothness term.

    It takes the options of `candidate.refine`, but no rival or chance bears on it.
    """
    descent = mosaic.descent(site)
    costs = [descent.cost(mosaic.smoothing)]
    while descent.solves < solves:
        gain = descent.advance(mosaic.smoothing, tries=solves - descent.solves)
        costs.append(descent.cost(mosaic.smoothing))
        if gain < STATIONARY_CHANGE / 5:
            break
    chi2, early = chi2_of(descent.residuals), costs[: EARLY_ITERATIONS + 1][-1]
    earth = replace(mosaic, model=descent.model)
    return Candidate(earth, earth.model, chi2, costs[-1], early, np.nan, descent.solves)


class Published(Policy):
    """A state is a round and an action is one of its models. A reward is 1 / cost.

    The paper leaves the rates, the iterations and the perturbation open; they are our choices.
    """

    def __init__(self, first: Candidate) -> None:
        self.table = QTable(np.zeros((0, 0)), rate=0.5, discount=0.9)
        self.states, self.actions = [], []
        self.epsilon, self.iterations, self.patience = 0.5, 8, 3
        self.refine = descend
        self.population = [first]
        self.first_cost = self.lowest_cost = first.cost + 1e-12

    def choose(self, count: int, epsilon: float, rng: np.random.Generator) -> list[Venture]:
        state, parent = len(self.states), self.population[0]
        if state:
            present = np.arange(len(self.actions)) < len(self.population)
            parent = self.population[self.table.choose(state - 1, epsilon, rng, present)]
        else:
            self.actions = [f"model {number + 1}" for number in range(count)]
        self.states.append(f"round {state + 1}")
        rows = self.table.values.reshape(state, len(self.actions))
        self.table.values = np.vstack([rows, np.zeros(len(self.actions))])
        return [Venture(parent, "perturb", PERTURB, state, action) for action in range(count)]

    def rewards(self, venture: Venture, child: Candidate) -> tuple[float, float]:
        return self.first_cost / (child.early_cost + 1e-12), self.first_cost / (child.cost + 1e-12)

    def hear(self, ventures: list[Venture], children: list[Candidate]) -> bool:
        self.population, before = children, self.lowest_cost
        self.lowest_cost = min(before, *(child.cost for child in children))
        peaks = self.table.values.max(axis=1)
        q_rose = len(peaks) == 1 or peaks[-1] > (1 + STATIONARY_CHANGE) * peaks[:-1].max()
        return bool(q_rose or self.lowest_cost < (1 - STATIONARY_CHANGE) * before)
