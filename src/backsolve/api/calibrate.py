"""Fit a model to cases."""

from concurrent.futures import Executor

from backsolve.api.open_fit import OpenFit
from backsolve.api.problems import AgentSource, ProblemSource
from backsolve.arrays import Seed
from backsolve.calibration.agents.base import Goal
from backsolve.calibration.cases import CaseSource
from backsolve.calibration.jobs.driver import run_job
from backsolve.calibration.results import Fits
from backsolve.running.pool import Placement
from backsolve.tables.text import FilePath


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
    with OpenFit(
        problem, cases, agent=agent, goal=goal, budget=budget, out=out, id=id, rng=rng
    ) as work:
        work.settings |= placement.settings()
        try:
            run_job(work.job, placement, work.workspace, "Fitting", len(work.cohort.cases))
        except KeyboardInterrupt:
            raise work.interruption() from None
        return work.finish()
