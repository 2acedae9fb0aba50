"""`backsolve fit`."""

from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Exit, Option

from backsolve.cli import options
from backsolve.cli.calibration_options import IdColumn, ProblemName, Timeout, running_a_model
from backsolve.running.progress import printable


def fit(
    problem: ProblemName,
    cases: Annotated[Path, Argument(metavar="CASES", help="A table with one row per case.")],
    agent: Annotated[Path | None, Option(metavar="FILE", help="A trained agent.")] = None,
    goal: Annotated[
        str | None,
        Option(metavar="met|best", help="Stop within the tolerances, or go on to the best fit."),
    ] = None,
    budget: Annotated[int | None, Option(metavar="N", help="The most runs for one case.")] = None,
    timeout: Timeout = None,
    workers: options.Workers = 1,
    scheduler: options.Scheduler = None,
    seed: options.Seed = 0,
    out: options.Out = None,
    id_column: IdColumn = None,
    as_json: options.AsJson = False,
) -> None:
    """Fit a model to each case of a table.

    The results go to DIR, by default <CASES' stem>.backsolve. The same command again resumes.
    """
    from backsolve.api import calibrate
    from backsolve.running.files import json_text
    from backsolve.running.folder import default_folder

    out = out or default_folder(cases)
    with running_a_model():
        fits = calibrate.fit(
            problem,
            cases,
            agent=agent,
            goal=goal,  # type: ignore[arg-type]
            budget=budget,
            workers=workers,
            scheduler=scheduler,
            timeout=timeout,
            out=out,
            id=id_column,
            rng=seed,
        )
    summary = fits.summary()
    print(json_text(summary) if as_json else printable(f"{fits}\n{_details(summary, out)}"))
    if all(case.finding is None for case in fits.cases):
        raise Exit(1)


def _details(summary: dict[str, Any], out: Path) -> str:
    columns = summary["columns"]
    roles = {"Targets": "targets", "Context": "context", "Other columns": "neither"}
    lines = [f"{title}: {', '.join(columns[key])}" for title, key in roles.items() if columns[key]]
    if summary["failed_runs"]:
        lines.append(f"{summary['failed_runs']} runs failed; failures.csv says why.")
    if summary["statuses"]["budget"]:
        budget = summary["settings"]["budget"]
        lines.append(f"A --budget above {budget} goes on with the cases that ran out of it.")
    return "\n".join([*lines, f"Results are in {out}"])
