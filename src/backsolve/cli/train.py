"""`backsolve train`."""

from pathlib import Path
from typing import Annotated

from typer import Option

from backsolve.cli import options
from backsolve.cli.calibration_options import (
    ExampleCases,
    IdColumn,
    ProblemName,
    Timeout,
    running_a_model,
)
from backsolve.running.progress import printable


def train(
    problem: ProblemName,
    out: Annotated[Path, Option(metavar="FILE", help="The agent file to write.")],
    cases: ExampleCases = None,
    runs: Annotated[int | None, Option(metavar="N", help="The most runs in all.")] = None,
    method: Annotated[str, Option(metavar="planner|tabular", help="The agent.")] = "planner",
    timeout: Timeout = None,
    workers: options.Workers = 1,
    scheduler: options.Scheduler = None,
    seed: options.Seed = 0,
    id_column: IdColumn = None,
    as_json: options.AsJson = False,
) -> None:
    """Train an agent, so that later fits need fewer runs.

    The journal goes to the folder FILE.backsolve. The same command again resumes.
    """
    from backsolve.api import train as api

    with running_a_model():
        api.train(
            problem,
            cases,
            runs=runs,
            method=method,
            workers=workers,
            scheduler=scheduler,
            timeout=timeout,
            out=out,
            id=id_column,
            rng=seed,
        )
    summary = (api.training_folder(out) / "summary.json").read_text(encoding="utf-8")
    print(summary.rstrip() if as_json else printable(f"The agent is in {out}"))
