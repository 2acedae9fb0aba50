"""One case: follow the policy from each start in turn."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field

import numpy as np

from backsolve.arrays import Flags, Floats
from backsolve.calibration.agents.base import Episode, Finding, Goal
from backsolve.calibration.agents.tabular.moves import Moves
from backsolve.calibration.case import Case
from backsolve.calibration.run import Run
from backsolve.learning.value_iteration import near_best_choice

PATIENCE = 6  # runs without progress before the next start
PROGRESS = 0.98  # the misfit must fall to this share of the least since the last start
TEMPERATURE = 0.2  # of the choice among actions, in expected runs
PROMISING = 0.25  # the policy is followed from this best share of the starts
SAME_POINT = 1e-9


@dataclass(eq=False)
class Rollout(Episode):
    """values: of each action after a run. finding: the intervals, from the best and all runs."""

    moves: Moves
    case: Case
    goal: Goal
    budget: int
    values: Callable[[Run], Floats]
    starts: Iterator[Floats]
    finding: Callable[[Run, list[Run]], Finding]
    rng: np.random.Generator
    patience: int = PATIENCE
    runs: list[Run] = field(default_factory=list)
    best: Run | None = None
    met: bool = False
    squares: float = np.inf  # of the best run's residuals
    _here: Run | None = None
    _least: float = np.inf
    _waited: int = 0
    _start_sizes: list[float] = field(default_factory=list)

    def propose(self) -> Floats | None:
        if len(self.runs) >= self.budget or (self.met and self.goal == "met"):
            return None
        if self.goal == "best" and (self.met or 2 * len(self.runs) > self.budget):
            point = self._polish()
            if point is not None or self.met:
                return point
        if self._here is not None and self._waited < self.patience:
            options = self.moves.destinations(self._here.point)
            stuck = _among(options, [self._here])
            values = np.where(stuck, -np.inf, self.values(self._here))
            point = options[near_best_choice(values, TEMPERATURE, self.rng)]
            oscillating = _among(point[None], self.runs)[0]
            if not oscillating:
                return point
        self._here, self._least, self._waited = None, np.inf, 0
        return next(self.starts)

    def hear(self, run: Run) -> None:
        self.runs.append(run)
        self._waited += 1
        if run.failure:
            return
        misfits = self.case.misfits(run.outputs)
        size = float(np.linalg.norm(misfits))
        if self._here is not None or self._is_promising_start(size):
            self._here = run
        if size < PROGRESS * self._least:
            self._least, self._waited = size, 0
        met = bool(misfits.max() <= 1)
        squares = float(np.square(self.case.residuals(run.outputs)).sum())
        if self.best is None or (met, -squares) > (self.met, -self.squares):
            self.best, self.met, self.squares = run, met, squares

    def conclude(self) -> Finding | None:
        if self.best is None:
            return None
        return self.finding(self.best, [run for run in self.runs if not run.failure])

    def _is_promising_start(self, size: float) -> bool:
        """Trying another start costs one run; following a poor one costs dozens."""
        self._start_sizes.append(size)
        return bool(size <= np.quantile(self._start_sizes, PROMISING))

    def _polish(self) -> Floats | None:
        """The policy knows nothing finer than success, so try each action from the best run."""
        if self.best is None:
            return None
        options = self.moves.destinations(self.best.point)
        values = np.where(_among(options, self.runs), -np.inf, self.values(self.best))
        return options[values.argmax()] if np.isfinite(values.max()) else None


def _among(points: Floats, runs: list[Run]) -> Flags:
    visited = np.array([run.point for run in runs])
    return np.abs(points[:, None] - visited).max(axis=2).min(axis=1) < SAME_POINT
