"""The planner as the driver sees it."""

from collections.abc import Iterator, Sequence

import numpy as np

from backsolve.calibration.agents.base import Agent, Episode, Goal, State
from backsolve.calibration.agents.planner.knowledge import Knowledge
from backsolve.calibration.agents.planner.lessons import lessons
from backsolve.calibration.agents.planner.search import Search
from backsolve.calibration.agents.planner.shared import MOST_MEMORIES
from backsolve.calibration.agents.planner.state import restore, state_of
from backsolve.calibration.case import Case
from backsolve.calibration.problem import Problem


class Planner(Agent):
    method = "planner"

    def __init__(self, problem: Problem) -> None:
        super().__init__(problem)
        self.knowledge = Knowledge.blank(problem)

    def state(self) -> State:
        return state_of(self.knowledge)

    def restore(self, state: State, version: int) -> None:
        restore(self.knowledge, state)

    def default_budget(self, goal: Goal) -> int:
        return (100 if goal == "best" else 50) * (self.knowledge.coordinates.size + 1)

    def begin(self, case: Case, goal: Goal, budget: int, rng: np.random.Generator) -> Episode:
        setting = self.knowledge.experience.setting(case)
        return Search(self.knowledge, case, setting, rng, goal=goal, budget=budget)

    def default_training_runs(self) -> int:
        return min(50 * self.knowledge.coordinates.size, MOST_MEMORIES)

    def lessons(
        self, cases: Sequence[Case], runs: int, rng: np.random.Generator
    ) -> Iterator[list[Episode]]:
        return lessons(self.knowledge, cases, runs, rng)
