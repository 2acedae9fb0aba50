"""Training an agent, from where its journal left off."""

from collections import defaultdict, deque
from collections.abc import Callable, Iterator
from functools import cache
from typing import Any

import numpy as np

from backsolve.arrays import Floats
from backsolve.calibration.agents.base import Agent, Episode
from backsolve.calibration.jobs.job import Job
from backsolve.calibration.jobs.play import Play
from backsolve.calibration.problem import Problem
from backsolve.calibration.records.fingerprint import case_key
from backsolve.calibration.records.journal import Journal
from backsolve.calibration.run import Run


class Training(Job):
    """Plays `rounds` of episodes. Each hears its recorded runs before any new one is made."""

    def __init__(
        self,
        problem: Problem,
        agent: Agent,
        rounds: Iterator[list[Episode]],
        most_runs: int,
        journal: Journal | None,
    ) -> None:
        super().__init__(problem, agent, journal)
        self.most_runs = most_runs
        self._rounds = enumerate(rounds)
        self._waiting: deque[Play] = deque()
        self._key = cache(case_key)
        self._recorded: dict[tuple[str, str], deque[Run]] = defaultdict(deque)
        self._spare: dict[str, deque[Run]] = defaultdict(deque)
        for _, key, label, run in journal.runs() if journal else ():
            self._recorded[key, label].append(run)

    def progress(self) -> tuple[int, str]:
        return self.runs, f"{self.failed_runs} failed" if self.failed_runs else ""

    def summary(self) -> dict[str, Any]:
        return {
            "job": "train",
            "problem": self.problem.name,
            "runs": self.runs,
            "failed_runs": self.failed_runs,
            "runs_from_journal": self.recalled_runs,
        }

    def _begin(self, place: Callable[[int], int]) -> Play | None:
        while not (self._waiting or self.idle or self.busy):
            number, episodes = next(self._rounds, (0, None))
            if episodes is None:
                return None
            self._waiting.extend(
                Play(episode, self._key(episode.case), f"{number}.{index}")
                for index, episode in enumerate(episodes)
            )
            self._free_runs_without_episode(number)
        return self._open(self._waiting.popleft()) if self._waiting else None

    def _free_runs_without_episode(self, this_round: int) -> None:
        """Other settings or another release lay out other episodes, which then share those runs."""
        claimed = {(play.key, play.label) for play in self._waiting}
        for key, label in [*self._recorded]:
            if (key, label) not in claimed and int(label.partition(".")[0]) <= this_round:
                self._spare[key] += self._recorded.pop((key, label))

    def _propose(self, play: Play) -> Floats | None:
        return super()._propose(play) if self.runs + len(self.busy) < self.most_runs else None

    def _recall(self, play: Play, point: Floats) -> Run | None:
        if own := self._recorded.get((play.key, play.label)):
            return own.popleft()
        spare = self._spare.get(play.key)
        if not spare:
            return None
        run = next((run for run in spare if np.array_equal(run.point, point)), spare[0])
        spare.remove(run)
        return run

    def _conclude(self, play: Play) -> None:
        play.episode.conclude()
        self._spare[play.key] += self._recorded.pop((play.key, play.label), ())
