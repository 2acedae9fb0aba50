"""Fit a model to cases."""

from concurrent.futures import Executor
from pathlib import Path
from typing import Self, get_args

from backsolve.api.displays import show_in_notebooks
from backsolve.api.problems import (
    AgentSource,
    FilePath,
    ProblemSource,
    agent_for,
    load_problem,
    origin,
)
from backsolve.arrays import Seed
from backsolve.calibration.agents.base import Goal
from backsolve.calibration.cases import CaseSource, read_cohort
from backsolve.calibration.driver import run_job
from backsolve.calibration.fitting import Aim, Fitting
from backsolve.calibration.problem import Problem
from backsolve.calibration.results import Fits
from backsolve.calibration.workspace import Workspace
from backsolve.errors import InputError, Interrupted
from backsolve.reporting import write_fit_report
from backsolve.running.files import replacing, write_json
from backsolve.running.pool import Placement, check_count
from backsolve.running.progress import say
from backsolve.running.provenance import seed_number
from backsolve.tables.writer import write_csv

show_in_notebooks(Fits)


def fit(
    problem: ProblemSource,
    cases: CaseSource,
    *,
    agent: AgentSource = None,
    goal: Goal | None = None,
    budget: int | None = None,
    workers: int = 1,
    executor: Executor | None = None,
    scheduler: str | None = None,
    timeout: float | None = None,
    out: FilePath | None = None,
    id: str | None = None,
    rng: Seed = 0,
) -> Fits:
    """Fit the model to each case, learning from case to case.

    problem: a Problem, a built-in's name, ``file.py:name`` or a TOML file.
    cases: a table's path, a DataFrame or a list of dicts.
    agent: one to start from. It is not changed; ``fits.agent`` is the one that has learned more.
    goal: ``"met"`` stops within the tolerances. ``"best"``, the default for curves, goes on to
        the least-squares optimum.
    budget: the most runs for one case.
    workers, executor, scheduler: run in local processes, in any Executor, or on Dask.
    timeout: seconds after which a run is killed and counts as failed.
    out: a folder for the results and the journal. The same call again resumes from it.
    id: the column that names a case.

    Ctrl-C raises a KeyboardInterrupt whose `partial` holds the cases that had ended.
    """
    placement = Placement(workers=workers, executor=executor, scheduler=scheduler, timeout=timeout)
    problem = load_problem(problem, id=id)
    with OpenFit(problem, cases, agent=agent, goal=goal, budget=budget, out=out, rng=rng) as work:
        work.settings |= placement.settings()
        try:
            run_job(work.job, placement, work.workspace, "Fitting", len(work.cohort.cases))
        except KeyboardInterrupt:
            raise work.interruption() from None
        return work.finish()


def write_outputs(fits: Fits, folder: Path) -> None:
    """Everything that a fit leaves in its folder beside the journal."""
    tables = {"fits.csv": fits.table, "curves.csv": fits.curves, "failures.csv": fits.failures}
    for name, table in tables.items():
        if table.empty and name != "fits.csv":
            (folder / name).unlink(missing_ok=True)
            continue
        with replacing(folder / name) as draft:
            write_csv(table, draft)
    write_json(folder / "summary.json", fits.summary())
    write_fit_report(fits, folder)


class OpenFit:
    """A fit with its input checked, its folder held and its journal replayed."""

    def __init__(
        self,
        problem: Problem,
        cases: CaseSource,
        *,
        agent: AgentSource,
        goal: Goal | None,
        budget: int | None,
        out: FilePath | None,
        rng: Seed,
    ) -> None:
        if goal not in (None, *get_args(Goal)):
            raise InputError(f'goal: got {goal!r}. Give "met" or "best".')
        if budget is not None:
            check_count("budget", budget)
        self.cohort = cohort = read_cohort(problem, cases)
        learner, seed = agent_for(problem, agent), seed_number(rng)
        has_curves = any(t.is_curve for case in cohort.cases for t in case.targets.values())
        goal = goal or ("best" if has_curves else "met")
        aim = Aim(goal, int(budget or learner.default_budget(goal)), seed)
        self.settings = {"method": learner.method, "trained_agent": agent is not None, **vars(aim)}
        self._origin = origin(cases, cohort, seed)
        identity = {"method": learner.method, "seed": "any" if rng is None else str(seed)}
        self.workspace = Workspace(out, "fit", problem, identity)
        try:
            self.job = Fitting(problem, learner, cohort.cases, aim, self.workspace.journal)
            self.job.replay()
        except BaseException:
            self.workspace.close()
            raise
        if self.job.recalled_runs:
            say(
                f"Resuming from {out}: {self.job.recalled_cases} cases are done "
                f"and {self.job.recalled_runs} runs are on record."
            )

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.workspace.close()

    def so_far(self) -> Fits:
        job = self.job
        ended = [fit for _, fit in sorted(job.fits.items())]
        record = self._origin | {"runs_from_journal": job.recalled_runs}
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
        return self.save()

    def interruption(self) -> Interrupted:
        fits, folder = self.save(), self.workspace.folder
        advice = (
            f"They are in {folder}. Run the same command again to go on."
            if folder
            else "They are in this exception's `partial`. Give out= to be able to resume."
        )
        ended = f"{len(fits.cases)} of {len(self.cohort.cases)} cases"
        return Interrupted(f"Interrupted with {ended} done. {advice}", fits)
