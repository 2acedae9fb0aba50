"""The planner as the driver sees it."""

from collections.abc import Iterator, Sequence

import numpy as np
from scipy.optimize import lsq_linear

from backsolve.arrays import Floats
from backsolve.calibration.agents.base import Agent, Episode, Finding, Goal
from backsolve.calibration.case import Case
from backsolve.calibration.problem import Problem
from backsolve.calibration.run import Run


class Planner(Agent):
    method = "planner"

    def __init__(self, problem: Problem) -> None:
        self.start = problem.box.start

    def default_budget(self, goal: Goal) -> int:
        return (100 if goal == "best" else 20) * (len(self.start) + 1)

    def begin(self, case: Case, goal: Goal, budget: int, rng: np.random.Generator) -> Episode:
        return Search(case, self.start, rng)

    def default_training_runs(self) -> int:
        return 50 * len(self.start)

    def lessons(
        self, problem: Problem, cases: Sequence[Case], runs: int, rng: np.random.Generator
    ) -> Iterator[list[Episode]]:
        yield []


class Search(Episode):
    """Gauss-Newton steps on a locally weighted linear model."""

    def __init__(self, case: Case, start: Floats, rng: np.random.Generator) -> None:
        self.case, self.start, self.rng = case, start, rng
        self.runs: list[Run] = []
        self.residuals: list[Floats] = []
        self.radius, self.misses = 0.2, 0

    def _model(self) -> tuple[int, Floats]:
        best = int(np.argmin(np.square(self.residuals).sum(axis=1)))
        steps = np.array([run.point for run in self.runs]) - self.runs[best].point
        weights = 1 / (np.square(steps).sum(axis=1, keepdims=True) + 1e-14)
        changes = np.array(self.residuals) - self.residuals[best]
        return best, np.linalg.lstsq(steps * weights, changes * weights)[0].T

    def propose(self) -> Floats | None:
        if self.radius < 1e-4:
            return None
        if not self.runs:
            return self.rng.random(len(self.start)) if self.misses else self.start
        best, jacobian = self._model()
        centre = self.runs[best].point
        if len(self.runs) <= len(centre) or self.misses % 2:
            return np.clip(centre + self.radius * self.rng.normal(size=len(centre)) / 3, 0, 1)
        bounds = np.maximum(-centre, -self.radius), np.minimum(1 - centre, self.radius)
        return np.clip(centre + lsq_linear(jacobian, -self.residuals[best], bounds).x, 0, 1)

    def hear(self, run: Run) -> None:
        self.misses += 1
        if not run.failure:
            self.runs.append(run)
            self.residuals.append(self.case.residuals(run.outputs))
            if self._model()[0] == len(self.runs) - 1:
                self.misses = 0
        if self.misses and len(self.runs) > len(self.start):
            self.radius *= 0.8

    def conclude(self) -> Finding | None:
        if not self.runs:
            return None
        best, jacobian = self._model()
        run = self.runs[-1] if self.case.is_met_by(self.runs[-1].outputs) else self.runs[best]
        precision = jacobian.T @ jacobian + 12 * np.eye(len(self.start))
        half = 1.645 * np.sqrt(np.diag(np.linalg.inv(precision)))
        return Finding(
            run, (run.point - half).clip(0, 1), (run.point + half).clip(0, 1), half > 0.4
        )
