"""Fitting a cohort, from where its journal left off."""

from collections import Counter, deque
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from backsolve.calibration.agents.base import Agent, Finding, Goal
from backsolve.calibration.case import Case
from backsolve.calibration.fingerprint import distinct_keys
from backsolve.calibration.job import Job
from backsolve.calibration.journal import Ending, Journal
from backsolve.calibration.problem import Problem
from backsolve.calibration.results import CaseFit, Status
from backsolve.calibration.search import Search
from backsolve.calibration.wiring import Watch, unchanged
from backsolve.errors import InputError
from backsolve.running.threads import with_one_blas_thread

RUNS_TO_CALL_AN_OUTPUT_CONSTANT = 4


@dataclass(frozen=True)
class Aim:
    goal: Goal
    budget: int
    seed: int


class Fitting(Job):
    """`fits` holds the cases that have ended, by their place in the table."""

    def __init__(
        self, problem: Problem, agent: Agent, cases: list[Case], aim: Aim, journal: Journal | None
    ) -> None:
        super().__init__(problem, agent, journal)
        self.cases, self.aim = cases, aim
        self.fits = {i: CaseFit(case, "incomplete") for i, case in enumerate(cases) if case.lacking}
        self.statuses: Counter[Status] = Counter(fit.status for fit in self.fits.values())
        self.recalled_cases = 0
        self._waiting = deque(i for i in range(len(cases)) if i not in self.fits)
        self._rows: dict[Search, int] = {}
        self._keys = distinct_keys(cases) if journal else list(map(str, range(len(cases))))

    def progress(self) -> tuple[int, str]:
        return len(self.fits), f"{self.statuses['met']} met, {self.runs} runs"

    def search_named(self, name: str) -> Search:
        for search in (*self.busy, *self.idle):
            if search.case.name == name:
                return search
        for row in self._waiting:
            if self.cases[row].name == name:
                self._waiting.remove(row)
                return self._open_row(row)
        raise InputError(f'case "{name}": there is none of that name, or it has already ended.')

    @with_one_blas_thread
    def replay(self) -> None:
        """Take the agent through the journal, with the same calls in the same order.

        It hears the recorded runs whatever it proposes now, and recorded endings stand.
        """
        if self.journal is None:
            return
        rows = {self._keys[row]: row for row in self._waiting}
        searches: dict[str, Search] = {}
        for key, event in self.journal.history(rows.keys(), self._stands):
            if key not in searches:
                searches[key] = self._open_row(rows[key])
            search = searches[key]
            if isinstance(event, Ending):
                self._recall_ending(searches.pop(key), event)
            else:
                self._propose(search)
                self._hear(search, event)
        begun = {*self.fits, *self._rows.values()}
        self._waiting = deque(row for row in self._waiting if row not in begun)
        self.recalled_runs = self.runs
        if self.watch.has_given_up():
            self.watch = Watch()  # The cause may have been mended since.
        for search in searches.values():
            self._end_if_over(search)

    def abandon(self) -> None:
        """End the remaining cases as failed, but not in the journal, so that a rerun tries them."""
        for search, row in self._rows.items():
            self.fits[row] = CaseFit(search.case, "failed", len(search.runs), None, (*search.runs,))
        remark = f"not run, because {self.watch.complaint()}"
        for row in self._waiting:
            self.fits[row] = CaseFit(self.cases[row], "failed", remark=remark)
        self.idle.clear()
        self._rows.clear()
        self._waiting.clear()

    def _stands(self, ending: Ending) -> bool:
        """Another goal reopens a case, and a larger budget one that might have used it."""
        wanted_more = ending.status == "failed" or ending.runs >= ending.budget
        reached_goal = ending.status == ending.goal
        has_more = self.aim.budget > ending.budget
        return ending.goal == self.aim.goal and (reached_goal or not (wanted_more and has_more))

    def _recall_ending(self, search: Search, ending: Ending) -> None:
        if not self._is_over(search):
            self._propose(search)
        search.episode.conclude()
        self.idle.remove(search)
        self._keep(search, ending.status, ending.finding(search.runs), ending.budget)
        self.recalled_cases += 1

    def _begin(self, place: Callable[[int], int]) -> Search | None:
        if not self._waiting:
            return None
        index = place(len(self._waiting))
        row = self._waiting[index]
        del self._waiting[index]
        return self._open_row(row)

    def _open_row(self, row: int) -> Search:
        rng = np.random.default_rng([self.aim.seed, row])
        episode = self.agent.begin(self.cases[row], self.aim.goal, self.aim.budget, rng)
        search = self._open(Search(episode, self._keys[row]))
        self._rows[search] = row
        return search

    def _is_over(self, search: Search) -> bool:
        if len(search.runs) >= self.aim.budget:
            return True
        if self.aim.goal != "met" or not search.runs or search.runs[-1].failure:
            return False
        return search.case.is_met_by(search.runs[-1].outputs)

    def _conclude(self, search: Search) -> None:
        finding = search.episode.conclude()
        status: Status = "budget" if len(search.runs) >= self.aim.budget else "closest"
        if finding is None:
            status = "failed"
        elif search.case.is_met_by(finding.best.outputs):
            status = "met"
        if self.journal:
            ending = Ending.of(search.runs, status, finding, self.aim.goal, self.aim.budget)
            self.journal.add_ending(search, ending)
        self._keep(search, status, finding, self.aim.budget)

    def _keep(self, search: Search, status: Status, finding: Finding | None, budget: int) -> None:
        good = [run for run in search.runs if not run.failure]
        remark = ""
        if status == "met" and self.aim.goal == "best" and len(search.runs) >= budget:
            remark = "the budget ended before the best fit was reached"
        elif status != "met" and len(good) >= RUNS_TO_CALL_AN_OUTPUT_CONSTANT:
            constant = ", ".join(unchanged(search, good))
            remark = constant and f"constant in every run, whatever the parameters: {constant}"
        failures = tuple(run for run in search.runs if run.failure)
        fit = CaseFit(search.case, status, len(search.runs), finding, failures, remark)
        self.fits[self._rows.pop(search)] = fit
        self.statuses[status] += 1
