"""The one loop that spends model runs."""

from collections.abc import Iterator
from concurrent.futures import BrokenExecutor, CancelledError, Future
from contextlib import contextmanager, suppress
from dataclasses import replace
from functools import partial
from pathlib import Path
from queue import Empty, SimpleQueue
from time import perf_counter

from backsolve.arrays import Floats
from backsolve.calibration.jobs.job import Job
from backsolve.calibration.jobs.play import Play
from backsolve.calibration.problem import Problem, no_model
from backsolve.calibration.records.workspace import Workspace
from backsolve.calibration.run import Run, run_model
from backsolve.calibration.simulators.base import Simulator
from backsolve.errors import InputError, JobError
from backsolve.running.pool import Placement, Pool
from backsolve.running.progress import Progress
from backsolve.running.task import CallLost

SECONDS_BETWEEN_LOOKS_FOR_NEW_WORKERS = 1.0
RUN_FOLDERS = "runs"


def run_job(job: Job, placement: Placement, workspace: Workspace, title: str, total: int) -> None:
    try:
        with (
            open_runner(job.problem, placement, workspace.folder) as pool,
            Progress(title, total) as progress,
        ):
            _drive(job, pool, progress)
    except (InputError, KeyboardInterrupt):
        workspace.abandon_if_worthless(job.futile_successes)
        raise
    workspace.abandon_if_worthless(job.futile_successes)


@contextmanager
def open_runner(problem: Problem, placement: Placement, folder: Path | None) -> Iterator[Pool]:
    """A pool whose ``submit(case, point)`` gives a Run."""
    model = problem.model
    if model is no_model:
        no_model({}, {})  # Raises now what every run would.
    if isinstance(model, Simulator) and folder is not None:
        model = model.working_in(folder / RUN_FOLDERS)
    isolate = isinstance(model, Simulator) and model.needs_worker
    light = replace(problem, model=model, illustrate=None)
    with placement.open(partial(run_model, light), isolate=isolate) as pool:
        yield pool


def _drive(job: Job, pool: Pool, progress: Progress) -> None:
    """Keep the pool full until the job has no more to ask."""
    out: dict[Future[Run], tuple[Play, Floats, float]] = {}
    back: SimpleQueue[Future[Run]] = SimpleQueue()
    while True:
        # All that is back is told before anything is asked, so each proposal knows the most.
        if back.empty() and len(out) < pool.capacity() and (asked := job.ask()):
            play, point = asked
            sent = perf_counter()
            with _explaining_lost_executor():
                future = pool.submit(play.case, point)
            out[future] = play, point, sent
            future.add_done_callback(back.put)
            continue
        progress.update(*job.progress())
        if not out:
            return
        with suppress(Empty):
            future = back.get(timeout=SECONDS_BETWEEN_LOOKS_FOR_NEW_WORKERS)
            play, point, sent = out.pop(future)
            job.tell(play, outcome(future, point, sent))


def outcome(future: Future[Run], point: Floats, sent: float) -> Run:
    try:
        with _explaining_lost_executor():
            return future.result()
    except CallLost as lost:
        return Run(point, failure=str(lost), seconds=perf_counter() - sent)


@contextmanager
def _explaining_lost_executor() -> Iterator[None]:
    try:
        yield
    except (BrokenExecutor, CancelledError) as error:
        raise JobError(
            f"the executor stopped working ({type(error).__name__}). If the model crashed it, "
            "give a timeout or use workers=; a crash then costs one run."
        ) from error
