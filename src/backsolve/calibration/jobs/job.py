"""Ask and tell: what fitting and training share. A job never runs the model itself."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from itertools import count
from operator import attrgetter

import numpy as np

from backsolve.arrays import Floats
from backsolve.calibration.agents.base import Agent
from backsolve.calibration.jobs.search import Search
from backsolve.calibration.jobs.watch import Watch
from backsolve.calibration.problem import Problem
from backsolve.calibration.records.journal import Journal
from backsolve.calibration.run import Run
from backsolve.running.progress import say
from backsolve.running.threads import with_one_blas_thread

OLDEST = attrgetter("number")


class Job(ABC):
    """Each search has at most one point out at a time, so work in parallel is across cases."""

    def __init__(self, problem: Problem, agent: Agent, journal: Journal | None) -> None:
        self.problem, self.agent, self.journal = problem, agent, journal
        self.watch = Watch()
        self.runs = self.failed_runs = self.recalled_runs = 0
        self.idle: set[Search] = set()
        self.busy: set[Search] = set()
        self._numbers = count()

    @with_one_blas_thread
    def ask(self) -> tuple[Search, Floats] | None:
        """The next point to run. None if there is none, at least until more has been told."""
        while (search := self._choose()) is not None:
            point = self._propose(search)
            if point is None:
                self._end(search)
            elif (run := self._recall(search, point)) is not None:
                self.recalled_runs += 1
                self._hear(search, run)
                self._end_if_over(search)
            else:
                self.idle.remove(search)
                self.busy.add(search)
                search.asked = point
                return search, point
        return None

    @with_one_blas_thread
    def tell(self, search: Search, run: Run) -> None:
        if self.journal:
            parameters = self.problem.box.named(run.point)
            self.journal.add_run(search.case.name, search.key, search.label, run, parameters)
        if search.asked is None:
            self._propose(search)  # An episode expects to have proposed before it hears.
        search.asked = None
        self.busy.discard(search)
        self.idle.add(search)
        doubts = len(self.watch.futile)
        self._hear(search, run)
        if len(self.watch.futile) > doubts and (warning := self.watch.warning()):
            say(warning)
        self._end_if_over(search)

    @property
    def futile_successes(self) -> int:
        """Runs that gave outputs, but the same ones whatever the parameters."""
        return self.runs - self.failed_runs if self.watch.has_given_up() else 0

    @abstractmethod
    def progress(self) -> tuple[int, str]:
        """How much is done, and a few words on how it goes."""

    @abstractmethod
    def _begin(self, place: Callable[[int], int]) -> Search | None:
        """Open one more search if any waits: of `n` that do, the one at ``place(n)``."""

    def _is_over(self, search: Search) -> bool:
        return False

    def _recall(self, search: Search, point: Floats) -> Run | None:
        """A run from the journal, to hear instead of running `point`."""
        return None

    @abstractmethod
    def _conclude(self, search: Search) -> None: ...

    def _choose(self) -> Search | None:
        if self.watch.has_given_up():
            return None
        if ready := self.watch.not_set_aside(self.idle):
            return min(ready, key=OLDEST)
        may_begin = self.watch.admits_cases() or not (self.idle or self.busy)
        if may_begin and (begun := self._begin(self.watch.place_in_queue)):
            return begun
        return None if self.busy else min(self.idle, key=OLDEST, default=None)

    def _open(self, search: Search) -> Search:
        search.number = next(self._numbers)
        self.idle.add(search)
        return search

    def _propose(self, search: Search) -> Floats | None:
        point = self.watch.probe(search)
        if point is None:
            point = search.episode.propose()
        return None if point is None else np.array(point, dtype=float)

    def _hear(self, search: Search, run: Run) -> None:
        self.runs += 1
        self.failed_runs += bool(run.failure)
        search.runs.append(run)
        self.watch.hear(search, run)
        search.episode.hear(run)

    def _end_if_over(self, search: Search) -> None:
        if self._is_over(search):
            self._end(search)

    def _end(self, search: Search) -> None:
        self.idle.remove(search)
        self._conclude(search)
