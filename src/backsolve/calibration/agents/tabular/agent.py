"""Explore once, choose the number of states, then fit any case from the log."""

from collections.abc import Iterator, Sequence
from dataclasses import fields, replace
from functools import partial
from itertools import cycle

import numpy as np

from backsolve.arrays import Floats, Integers
from backsolve.calibration.agents.base import Agent, Episode, Goal, State
from backsolve.calibration.agents.tabular.episode import Rollout
from backsolve.calibration.agents.tabular.exploration import Log, Walk, log_of
from backsolve.calibration.agents.tabular.moves import Moves
from backsolve.calibration.agents.tabular.policy import Policy, learn_policy
from backsolve.calibration.agents.tabular.readout import Readout
from backsolve.calibration.agents.tabular.slopes import finding
from backsolve.calibration.agents.tabular.starts import (
    context_slopes,
    data_driven_starts,
    random_starts,
)
from backsolve.calibration.case import Case
from backsolve.calibration.problem import Problem
from backsolve.errors import InputError

TRAINING_RUNS_PER_PARAMETER = 3000
WALKS = 2000  # short walks cover the box better, so they reach 100 steps only beyond this many
WALK_LENGTHS = (10, 100)
SCOUTING_SHARE = 0.15
SCOUT_BUDGET = 30
MOST_STATES = 1000
KEPT_POLICIES = 64


class Tabular(Agent):
    """It learns only in training. Each set of measured outputs gets its own policy."""

    method = "tabular"

    def __init__(self, problem: Problem) -> None:
        super().__init__(problem)
        self.moves, self.readout = Moves.of(problem.box), Readout.of(problem)
        self.log: Log | None = None
        self.states = 2
        self._context_slopes: Floats = np.empty((0, 0))
        self._policies: dict[tuple[object, ...], Policy] = {}

    def default_budget(self, goal: Goal) -> int:
        return (100 if goal == "best" else 60) * (len(self.moves.box) + 1)

    def default_training_runs(self) -> int:
        return TRAINING_RUNS_PER_PARAMETER * (len(self.moves.box) + 3)

    def begin(self, case: Case, goal: Goal, budget: int, rng: np.random.Generator) -> Rollout:
        return self._rollout(case, goal, budget, self.states, rng)

    def lessons(
        self, cases: Sequence[Case], runs: int, rng: np.random.Generator
    ) -> Iterator[list[Episode]]:
        scouts = int(SCOUTING_SHARE * runs) // (3 * SCOUT_BUDGET)
        exploring = runs - 3 * SCOUT_BUDGET * scouts
        length = int(np.clip(exploring // WALKS, *WALK_LENGTHS))
        shuffled = (cases[number] for number in cycle(rng.permutation(len(cases))))
        walks = [
            Walk(self.moves, self.readout, case, min(length, exploring - spent), rng.spawn(1)[0])
            for spent, case in zip(range(0, exploring, length), shuffled, strict=False)
        ]
        yield list(walks)
        if not (walks := [walk for walk in walks if walk.last]):
            return
        self._adopt(self.log.followed_by(log_of(walks)) if self.log else log_of(walks))
        scouted = [walk.as_case() for walk in walks[: max(scouts, 1)]]
        yield from self._choose_states(scouted, scouts > 0, rng)

    def state(self) -> State:
        log = self.log and {part.name: getattr(self.log, part.name) for part in fields(Log)}
        return {"steps": self.moves.steps, "states": self.states, "log": log}

    def restore(self, state: State, version: int) -> None:
        size = len(self.moves.box)
        steps, self.states = np.array(state["steps"], dtype=float), int(state["states"])
        if steps.shape != (size,) or not np.all(steps >= 0) or not 2 <= self.states <= MOST_STATES:
            raise ValueError("its steps or its number of states are impossible")
        if state["log"] is not None:
            log = Log(**state["log"])
            log.check(size, len(self.readout.periods), len(self.outline["context"]))
            self.moves = replace(self.moves, steps=steps)  # those that the log was made with
            self._adopt(log)

    def _adopt(self, log: Log) -> None:
        self.log, self._context_slopes, self._policies = log, context_slopes(log), {}

    def _choose_states(
        self, cases: list[Case], can_scout: bool, rng: np.random.Generator
    ) -> Iterator[list[Episode]]:
        """Try half and twice the usual number too, from the same random starts."""
        dimensions = max(np.isfinite(self.readout.measured(case)).sum() for case in cases)
        # About the published numbers: 70 states for two targets, 600 for six.
        self.states = usual = int(np.clip(17 * dimensions**2, 30, MOST_STATES // 2))
        if not can_scout:
            return
        seed, size, costs = int(rng.integers(2**32)), len(self.moves.box), {}
        for states in (usual, usual // 2, 2 * usual):
            scouts = []
            for number, case in enumerate(cases):
                starts, choices = np.random.default_rng([seed, number]).spawn(2)
                scout = self._rollout(case, "met", SCOUT_BUDGET, states, choices)
                scouts.append(replace(scout, starts=random_starts(size, starts)))
            yield list(scouts)
            costs[states] = sum(map(_cost, scouts))
        self.states = min(costs, key=lambda states: costs[states])

    def _rollout(
        self, case: Case, goal: Goal, budget: int, states: int, rng: np.random.Generator
    ) -> Rollout:
        log, readout = self.log, self.readout
        if log is None:
            raise InputError(
                'agent: a tabular agent must explore first. Use train(..., method="tabular").'
            )
        measured = readout.measured(case)
        columns = np.flatnonzero(np.isfinite(measured) & log.seen)
        if not len(columns):
            raise InputError(
                f'case "{case.name}": the model gave none of {", ".join(case.targets)} in '
                "training. Train on cases like this one."
            )
        policy = self._policy(log, columns, states, measured[columns])
        return Rollout(
            self.moves,
            case,
            goal,
            budget,
            lambda run: policy.action_values(readout.misfits(case, run.outputs)[columns]),
            data_driven_starts(log, readout, self._context_slopes, case, columns, rng),
            partial(finding, self.moves.box, log, readout, case),
            rng,
        )

    def _policy(self, log: Log, columns: Integers, states: int, measured: Floats) -> Policy:
        same_for_all = bool(np.isclose(log.measured[:, columns], measured).all())
        key = (tuple(columns), states, same_for_all)
        if key not in self._policies:
            if len(self._policies) >= KEPT_POLICIES:
                del self._policies[next(iter(self._policies))]
            aim = log.measured[0, columns] if same_for_all else None
            self._policies[key] = learn_policy(log, self.readout, columns, states, aim)
        return self._policies[key]


def _cost(scout: Rollout) -> float:
    """Its runs and, if it was cut short, a guess at those still needed."""
    return len(scout.runs) + (0 if scout.met else 5 * np.log1p(min(scout.squares, 1e12)))
