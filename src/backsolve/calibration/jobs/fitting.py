"""Fitting a cohort, from where its journal left off."""

from collections import Counter, defaultdict, deque
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from backsolve.calibration.agents.base import Agent, Episode, Finding, Goal
from backsolve.calibration.case import Case
from backsolve.calibration.jobs.job import Job
from backsolve.calibration.jobs.play import Play
from backsolve.calibration.jobs.watch import Watch, unchanged
from backsolve.calibration.problem import Problem
from backsolve.calibration.records.checkpoint import Checkpoint
from backsolve.calibration.records.fingerprint import distinct_keys
from backsolve.calibration.records.journal import Ending, Journal
from backsolve.calibration.results import CaseFit, Status
from backsolve.calibration.run import Run
from backsolve.errors import InputError
from backsolve.running.threads import with_one_blas_thread

RUNS_TO_CALL_AN_OUTPUT_CONSTANT = 4


@dataclass(frozen=True)
class Aim:
    goal: Goal
    budget: int
    seed: int


@dataclass(eq=False)
class _Learned(Episode):
    """Stands in for an episode that the agent has been through already."""

    case: Case

    def propose(self) -> None:
        return None

    def hear(self, run: Run) -> None:
        return None

    def conclude(self) -> None:
        return None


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
        self.has_learned = False
        self._waiting = deque(i for i in range(len(cases)) if i not in self.fits)
        self._plays: dict[int, Play] = {}
        self._row_named = {case.name: row for row, case in enumerate(cases)}
        self._keys = distinct_keys(cases) if journal else list(map(str, range(len(cases))))

    def progress(self) -> tuple[int, str]:
        return len(self.fits), f"{self.statuses['met']} met, {self.runs} runs"

    def play_named(self, name: str) -> Play:
        row = self._row_named.get(name, -1)
        if row in self._plays:
            return self._plays[row]
        if row < 0 or row in self.fits:
            raise InputError(f'case "{name}": there is none of that name, or it has already ended.')
        self._waiting.remove(row)
        return self._open_row(row)

    @with_one_blas_thread
    def replay(self, journal: Journal, checkpoint: Checkpoint) -> None:
        """Take the agent through the journal, with the same calls in the same order.

        It hears the recorded runs whatever it proposes now, and recorded endings stand.
        """
        rows = {self._keys[row]: row for row in self._waiting}
        standing = {key: e for key, e in journal.endings().items() if self._stands(e)}
        learned = self._take_up(checkpoint, journal, standing)
        due: dict[int, list[tuple[int, Ending]]] = defaultdict(list)
        for key, ending in standing.items():
            if key in rows:
                due[ending.after_run].append((rows[key], ending))
        for number, key, _, run in journal.runs():
            if (row := rows.get(key)) is not None:
                play = self._plays.get(row) or self._open_row(row, learned=key in learned)
                self._propose(play)
                self._hear(play, run)
            for row, ending in due.get(number, ()):
                self._recall_ending(self._plays[row], ending)
        begun = {*self.fits, *self._plays}
        self._waiting = deque(row for row in self._waiting if row not in begun)
        self.recalled_runs = self.runs
        if self.watch.has_given_up():
            self.watch = Watch()  # The cause may have been mended since.
        for play in [*self._plays.values()]:
            self._end_if_over(play)

    def abandon(self) -> None:
        """End the remaining cases as failed, but not in the journal, so that a rerun tries them."""
        for row, play in self._plays.items():
            self.fits[row] = CaseFit(play.case, "failed", len(play.runs), None, (*play.runs,))
        remark = f"not run, because {self.watch.complaint()}"
        for row in self._waiting:
            self.fits[row] = CaseFit(self.cases[row], "failed", remark=remark)
        self.idle.clear()
        self._plays.clear()
        self._waiting.clear()

    def _take_up(
        self, checkpoint: Checkpoint, journal: Journal, standing: dict[str, Ending]
    ) -> set[str]:
        """Go on with the agent that a finished fit left. Gives the keys of the cases it knows.

        Not if one of them has been reopened, since the agent would hear its runs twice.
        """
        if (saved := checkpoint.load()) is None:
            return set()
        agent, last = saved
        known = journal.keys_ended_by(last).intersection(self._keys)
        if any(key not in standing or standing[key].number > last for key in known):
            return set()
        self.agent = agent.copy_for(self.problem)
        return known

    def _stands(self, ending: Ending) -> bool:
        """Another goal reopens a case, and a larger budget one that might have used it."""
        wanted_more = ending.status == "failed" or ending.runs >= ending.budget
        reached_goal = ending.status == ending.goal
        has_more = self.aim.budget > ending.budget
        return ending.goal == self.aim.goal and (reached_goal or not (wanted_more and has_more))

    def _recall_ending(self, play: Play, ending: Ending) -> None:
        if not self._is_over(play):
            self._propose(play)
        play.episode.conclude()
        self.idle.remove(play)
        self._keep(play, ending.status, ending.finding(play.runs), ending.budget)
        self.recalled_cases += 1

    def _begin(self, place: Callable[[int], int]) -> Play | None:
        if not self._waiting:
            return None
        index = place(len(self._waiting))
        row = self._waiting[index]
        del self._waiting[index]
        return self._open_row(row)

    def _open_row(self, row: int, *, learned: bool = False) -> Play:
        episode: Episode = _Learned(self.cases[row])
        if not learned:
            rng = np.random.default_rng([self.aim.seed, row])
            episode = self.agent.begin(self.cases[row], self.aim.goal, self.aim.budget, rng)
            self.has_learned = True
        self._plays[row] = self._open(Play(episode, self._keys[row]))
        return self._plays[row]

    def _is_over(self, play: Play) -> bool:
        if len(play.runs) >= self.aim.budget:
            return True
        if self.aim.goal != "met" or not play.runs or play.runs[-1].failure:
            return False
        return play.case.is_met_by(play.runs[-1].outputs)

    def _conclude(self, play: Play) -> None:
        finding = play.episode.conclude()
        status: Status = "budget" if len(play.runs) >= self.aim.budget else "closest"
        if finding is None:
            status = "failed"
        elif play.case.is_met_by(finding.best.outputs):
            status = "met"
        if self.journal:
            ending = Ending.of(play.runs, status, finding, self.aim.goal, self.aim.budget)
            self.journal.add_ending(play.case.name, play.key, ending)
        self._keep(play, status, finding, self.aim.budget)

    def _keep(self, play: Play, status: Status, finding: Finding | None, budget: int) -> None:
        good = [run for run in play.runs if not run.failure]
        remark = ""
        if status == "met" and self.aim.goal == "best" and len(play.runs) >= budget:
            remark = "the budget ended before the best fit was reached"
        elif status != "met" and len(good) >= RUNS_TO_CALL_AN_OUTPUT_CONSTANT:
            constant = ", ".join(unchanged(play, good))
            remark = constant and f"constant in every run, whatever the parameters: {constant}"
        failures = tuple(run for run in play.runs if run.failure)
        fit = CaseFit(play.case, status, len(play.runs), finding, failures, remark)
        row = self._row_named[play.case.name]
        self.fits[row] = fit
        del self._plays[row]
        self.statuses[status] += 1
