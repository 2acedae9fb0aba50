"""The loop of Dell'Aversana (2022): a population, two rewards, a Q-table and a falling epsilon."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from threading import Lock
from typing import NamedTuple, TypeAlias

import numpy as np

from backsolve.imaging.history import History, Trial
from backsolve.imaging.search.candidate import Candidate
from backsolve.imaging.search.moves.base import Move
from backsolve.imaging.search.site import Site
from backsolve.learning.q_table import QTable
from backsolve.running.threads import with_one_blas_thread

EPSILON_KEPT = 0.75
FEWEST_SOLVES = 4
# A physics keeps work arrays, which the threads of an executor would share.
_ONE_AT_A_TIME = Lock()


class Venture(NamedTuple):
    """A move on a parent, and the entry of the Q-table that its outcome will update."""

    parent: Candidate
    name: str
    move: Move
    state: int
    action: int


class Order(NamedTuple):
    """All that a worker needs to carry out a venture."""

    parent: Candidate
    move: Move
    refine: Callable[..., Candidate]
    solves: int
    rival: float
    seed: int


Workers: TypeAlias = Callable[[list[Order]], Iterable[Candidate]]


class Policy(ABC):
    """What the Q-table's states and actions mean, and how its choices become ventures.

    iterations: the most forward solves for one model. patience: stationary rounds before a stop.
    """

    table: QTable
    states: list[str]
    actions: list[str]
    epsilon: float
    iterations: int
    patience: int
    refine: Callable[..., Candidate]

    @abstractmethod
    def choose(self, count: int, epsilon: float, rng: np.random.Generator) -> list[Venture]:
        """Up to `count` ventures; none if nothing is worth trying."""

    @abstractmethod
    def rewards(self, venture: Venture, child: Candidate) -> tuple[float, float]:
        """The short-term and the long-term reward."""

    @abstractmethod
    def hear(self, ventures: list[Venture], children: list[Candidate]) -> bool:
        """Take in a round's models. Returns whether it brought anything new."""


@dataclass(frozen=True, eq=False)
class Outcome:
    """candidates: the first, then the child of each venture in turn."""

    candidates: list[Candidate]
    ventures: list[Venture]
    history: History


@with_one_blas_thread
def carry_out(site: Site, order: Order) -> Candidate:
    rng, site = np.random.default_rng(order.seed), replace(site, offset=order.parent.offset)
    with _ONE_AT_A_TIME:
        earth, solves = order.move.make(site, order.parent, rng), order.solves - order.move.solves
        child = order.refine(site, earth, solves=solves, rival=order.rival, rng=rng)
    return replace(child, solves=child.solves + order.move.solves)


def run_loop(
    first: Candidate, policy: Policy, workers: Workers, *, budget: int, rng: np.random.Generator
) -> Outcome:
    """Every model has its own seed and allowance, so workers cannot change the result."""
    population = int(np.clip(budget // 100, 4, 12))
    candidates, ventures, trials = [first], list[Venture](), list[Trial]()
    number, epsilon, left, quiet, stop = 1, policy.epsilon, budget, 0, "budget"
    while count := min(population, left // FEWEST_SOLVES):
        chosen = policy.choose(count, epsilon, rng) if quiet < policy.patience else []
        if not chosen:
            stop = "stationary"
            break
        allowance = min(policy.iterations, left // len(chosen))
        rival = min(candidate.cost for candidate in candidates)
        orders = [
            Order(v.parent, v.move, policy.refine, allowance, rival, int(rng.integers(2**63)))
            for v in chosen
        ]
        children = list(workers(orders))
        for venture, child in zip(chosen, children, strict=True):
            policy.table.update(venture.state, venture.action, *policy.rewards(venture, child))
            trials.append(
                Trial(number, venture.name, child.solves, child.chi2, child.cost, epsilon)
            )
            left -= child.solves
        quiet = 0 if policy.hear(chosen, children) else quiet + 1
        candidates += children
        ventures += chosen
        number, epsilon = number + 1, epsilon * EPSILON_KEPT

    parents = {venture.parent for venture in ventures}
    trials = [replace(t, chosen=c in parents) for t, c in zip(trials, candidates[1:], strict=True)]
    history = History(trials, policy.table.values, policy.states, policy.actions, budget, stop)
    return Outcome(candidates, ventures, history)
