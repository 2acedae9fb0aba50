"""Ask and tell: what fitting and training share. A job never runs the model itself."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from itertools import count
from operator import attrgetter

import numpy as np

from backsolve.arrays import Floats
from backsolve.calibration.agents.base import Agent
from backsolve.calibration.jobs.play import Play
from backsolve.calibration.jobs.watch import Watch
from backsolve.calibration.problem import Problem
from backsolve.calibration.records.journal import Journal
from backsolve.calibration.run import Run
from backsolve.running.progress import say
from backsolve.running.threads import with_one_blas_thread

OLDEST = attrgetter("number")


class Job(ABC):
    """Each play has at most one point out at a time, so work in parallel is across cases."""

    def __init__(self, problem: Problem, agent: Agent, journal: Journal | None) -> None:
        self.problem, self.agent, self.journal = problem, agent, journal
        self.watch = Watch()
        self.runs = self.failed_runs = self.recalled_runs = 0
        self.idle: set[Play] = set()
        self.busy: set[Play] = set()
        self._numbers = count()

    @with_one_blas_thread
    def ask(self) -> tuple[Play, Floats] | None:
        """The next point to run. None if there is none, at least until more has been told."""
        while (play := self._choose()) is not None:
            point = self._propose(play)
            if point is None:
                self._end(play)
            elif (run := self._recall(play, point)) is not None:
                self.recalled_runs += 1
                self._hear(play, run)
                self._end_if_over(play)
            else:
                self.idle.remove(play)
                self.busy.add(play)
                play.asked = point
                return play, point
        return None

    @with_one_blas_thread
    def tell(self, play: Play, run: Run) -> None:
        if self.journal:
            parameters = self.problem.box.named(run.point)
            self.journal.add_run(play.case.name, play.key, play.label, run, parameters)
        if play.asked is None:
            self._propose(play)  # An episode expects to have proposed before it hears.
        play.asked = None
        self.busy.discard(play)
        self.idle.add(play)
        doubts = len(self.watch.futile)
        self._hear(play, run)
        if len(self.watch.futile) > doubts and (warning := self.watch.warning()):
            say(warning)
        self._end_if_over(play)

    @property
    def futile_successes(self) -> int:
        """Runs that gave outputs, but the same ones whatever the parameters."""
        return self.runs - self.failed_runs if self.watch.has_given_up() else 0

    @abstractmethod
    def progress(self) -> tuple[int, str]:
        """How much is done, and a few words on how it goes."""

    @abstractmethod
    def _begin(self, place: Callable[[int], int]) -> Play | None:
        """Open one more play if any waits: of `n` that do, the one at ``place(n)``."""

    def _is_over(self, play: Play) -> bool:
        return False

    def _recall(self, play: Play, point: Floats) -> Run | None:
        """A run from the journal, to hear instead of running `point`."""
        return None

    @abstractmethod
    def _conclude(self, play: Play) -> None: ...

    def _choose(self) -> Play | None:
        if self.watch.has_given_up():
            return None
        if ready := self.watch.not_set_aside(self.idle):
            return min(ready, key=OLDEST)
        may_begin = self.watch.admits_cases() or not (self.idle or self.busy)
        if may_begin and (begun := self._begin(self.watch.place_in_queue)):
            return begun
        return None if self.busy else min(self.idle, key=OLDEST, default=None)

    def _open(self, play: Play) -> Play:
        play.number = next(self._numbers)
        self.idle.add(play)
        return play

    def _propose(self, play: Play) -> Floats | None:
        point = self.watch.probe(play)
        if point is None:
            point = play.episode.propose()
        return None if point is None else np.array(point, dtype=float)

    def _hear(self, play: Play, run: Run) -> None:
        self.runs += 1
        self.failed_runs += bool(run.failure)
        play.runs.append(run)
        self.watch.hear(play, run)
        play.episode.hear(run)

    def _end_if_over(self, play: Play) -> None:
        if self._is_over(play):
            self._end(play)

    def _end(self, play: Play) -> None:
        self.idle.remove(play)
        self._conclude(play)
