"""Train an agent ahead of the cases that it will fit."""

from concurrent.futures import Executor
from pathlib import Path

import numpy as np

from backsolve.api.problems import ProblemSource, cases_to_run, load_problem
from backsolve.api.records import cases_record, job_identity, model_record
from backsolve.arrays import Seed
from backsolve.calibration.agents.base import Agent
from backsolve.calibration.agents.registry import agent_class
from backsolve.calibration.agents.storage import load_agent
from backsolve.calibration.cases import CaseSource
from backsolve.calibration.jobs.driver import run_job
from backsolve.calibration.jobs.training import Training
from backsolve.calibration.records.checkpoint import Checkpoint
from backsolve.calibration.records.fingerprint import case_key
from backsolve.calibration.records.workspace import Workspace
from backsolve.errors import InputError, Interrupted
from backsolve.running.files import write_json
from backsolve.running.pool import Placement, check_count
from backsolve.running.progress import say
from backsolve.running.provenance import digest, seed_number
from backsolve.tables.text import FilePath


def train(
    problem: ProblemSource,
    cases: CaseSource | None = None,
    *,
    runs: int | None = None,
    method: str = "planner",
    workers: int = 1,
    executor: Executor | None = None,
    scheduler: str | None = None,
    timeout: float | None = None,
    out: FilePath | None = None,
    id: str | None = None,
    rng: Seed = 0,
) -> Agent:
    """Spend model runs now, so that later fits need fewer.

    cases: examples of those to come. They need no targets. A built-in generates its own.
    runs: the most runs in all.
    method: ``"planner"``, or ``"tabular"`` for the published agent.
    out: a file for the agent. The journal and summary go in the folder ``<out>.backsolve``,
        from which the same call again resumes.

    The other options are those of `fit`.
    """
    placement = Placement(workers=workers, executor=executor, scheduler=scheduler, timeout=timeout)
    if runs is not None:
        check_count("runs", runs)
    if out is not None and (out := Path(out).expanduser()).exists():
        _refuse_to_overwrite_others(out)
    source, problem, seed = problem, load_problem(problem, id=id), seed_number(rng)
    agent, examples = agent_class(method)(problem), cases_to_run(problem, cases, seed)
    runs = int(runs or agent.default_training_runs())
    identity = job_identity(agent, rng, seed)
    with Workspace(out and training_folder(out), "train", problem, identity) as workspace:
        checkpoint = None
        if out and workspace.journal:
            premise = digest(str(runs), *map(case_key, examples))
            checkpoint = Checkpoint(workspace.journal, Path(out), premise)
            if (training_folder(out) / "summary.json").is_file() and (saved := checkpoint.load()):
                say(f"{out} has had this training already.")
                return saved[0]
        rounds = agent.lessons(examples, runs, np.random.default_rng(seed))
        job = Training(problem, agent, rounds, runs, workspace.journal)
        _spend(job, placement, workspace)
        if checkpoint and workspace.folder:
            settings = {"method": method, "runs": runs, "seed": seed}
            settings |= model_record(source, workspace) | placement.settings()
            summary = job.summary() | {"cases": len(examples), "settings": settings}
            summary |= cases_record(cases, examples, seed)
            write_json(workspace.folder / "summary.json", summary)
            checkpoint.save(agent)
    return agent


def _spend(job: Training, placement: Placement, workspace: Workspace) -> None:
    try:
        run_job(job, placement, workspace, "Training", job.most_runs)
    except KeyboardInterrupt:
        advice = "Run the same command again to go on." if job.journal else "Give out= to resume."
        raise Interrupted(f"Interrupted after {job.runs} runs. {advice}", job.agent) from None
    if verdict := job.watch.verdict():
        raise verdict
    say(f"Trained on {job.runs} runs ({job.failed_runs} failed, {job.recalled_runs} resumed).")


def _refuse_to_overwrite_others(out: FilePath) -> None:
    try:
        load_agent(out)
    except InputError:
        raise InputError(
            f'out: "{out}" exists and is not an agent. Name a new file, such as model.agent.'
        ) from None


def training_folder(out: FilePath) -> Path:
    return Path(f"{out}.backsolve").expanduser()
