"""What `fit` and `ask_and_tell` share: all but the running of the model."""

from typing import Self, get_args

from backsolve.api.displays import show_in_notebooks
from backsolve.api.fit_outputs import write_outputs
from backsolve.api.problems import AgentSource, ProblemSource, agent_for, load_problem
from backsolve.api.records import agent_record, cases_record, job_identity, model_record
from backsolve.arrays import Seed
from backsolve.calibration.agents.base import Goal
from backsolve.calibration.cases import CaseSource, read_cohort
from backsolve.calibration.jobs.fitting import Aim, Fitting
from backsolve.calibration.records.checkpoint import CHECKPOINT_FILE, Checkpoint
from backsolve.calibration.records.workspace import Workspace
from backsolve.calibration.results import Fits
from backsolve.errors import InputError, Interrupted
from backsolve.running.pool import check_count
from backsolve.running.progress import say
from backsolve.running.provenance import seed_number
from backsolve.tables.text import FilePath

show_in_notebooks(Fits)


class OpenFit:
    """A fit with its input checked, its folder held and its journal replayed."""

    def __init__(
        self,
        source: ProblemSource,
        cases: CaseSource,
        *,
        agent: AgentSource,
        goal: Goal | None,
        budget: int | None,
        out: FilePath | None,
        id: str | None,
        rng: Seed,
    ) -> None:
        if goal not in (None, *get_args(Goal)):
            raise InputError(f'goal: got {goal!r}. Give "met" or "best".')
        if budget is not None:
            check_count("budget", budget)
        problem, seed = load_problem(source, id=id), seed_number(rng)
        self.cohort = cohort = read_cohort(problem, cases)
        learner = agent_for(problem, agent)
        has_curves = any(t.is_curve for case in cohort.cases for t in case.targets.values())
        goal = goal or ("best" if has_curves else "met")
        aim = Aim(goal, int(budget or learner.default_budget(goal)), seed)
        self._cases_record = cases_record(cases, cohort.cases, seed)
        self.workspace = Workspace(out, "fit", problem, job_identity(learner, rng, seed))
        self._checkpoint: Checkpoint | None = None
        try:
            given = None if agent is None else agent_record(agent, learner)
            self.settings = {"method": learner.method, "agent": given, **vars(aim)}
            self.settings |= model_record(source, self.workspace)
            self.job = Fitting(problem, learner, cohort.cases, aim, self.workspace.journal)
            if journal := self.workspace.journal:
                file = journal.path.with_name(CHECKPOINT_FILE)
                self._checkpoint = Checkpoint(journal, file, given["sha256"] if given else "")
                self.job.replay(journal, self._checkpoint)
        except BaseException:
            self.workspace.close()
            raise
        if self.job.recalled_runs:
            say(
                f"Resuming from {out}: {self.job.recalled_cases} cases are done "
                f"and {self.job.recalled_runs} runs are on record."
            )
        elif journal and journal.endings():
            say(
                f"No case is as it was in {out}, so all are fitted afresh. "
                "A case is its name and all its values, in every column."
            )

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.workspace.close()

    def so_far(self) -> Fits:
        job = self.job
        ended = [fit for _, fit in sorted(job.fits.items())]
        record = self._cases_record | {"runs_from_journal": job.recalled_runs}
        return Fits(job.problem, self.cohort, ended, job.agent, self.settings, record)

    def save(self) -> Fits:
        fits = self.so_far()
        if self.workspace.folder:
            write_outputs(fits, self.workspace.folder)
        return fits

    def finish(self) -> Fits:
        """A model that never worked gives a table of failures; a miswired one, an error."""
        verdict = self.job.watch.verdict()
        if isinstance(verdict, InputError):
            raise verdict
        if verdict:
            say(f"Stopped: {verdict}")
            self.job.abandon()
        fits = self.save()
        if self._checkpoint and self.job.has_learned and not verdict:
            self._checkpoint.save(self.job.agent)
        return fits

    def interruption(self) -> Interrupted:
        fits, folder = self.save(), self.workspace.folder
        advice = (
            f"They are in {folder}. Run the same command again to go on."
            if folder
            else "They are in this exception's `partial`. Give out= to be able to resume."
        )
        ended = f"{len(fits.cases)} of {len(self.cohort.cases)} cases"
        return Interrupted(f"Interrupted with {ended} done. {advice}", fits)
