"""`backsolve check`."""

from typer import Exit

from backsolve.cli import options
from backsolve.cli.calibration_options import (
    ExampleCases,
    IdColumn,
    ProblemName,
    Timeout,
    running_a_model,
)
from backsolve.running.progress import printable


def check(
    problem: ProblemName,
    cases: ExampleCases = None,
    timeout: Timeout = None,
    workers: options.Workers = 1,
    id_column: IdColumn = None,
    as_json: options.AsJson = False,
) -> None:
    """Is the model wired up properly?

    Names dead parameters, constant or missing outputs, randomness and the time per run.
    """
    from backsolve.api import check as api
    from backsolve.running.files import json_text

    with running_a_model():
        checkup = api.check(problem, cases, workers=workers, timeout=timeout, id=id_column)
    print(json_text(checkup.summary()) if as_json else printable(str(checkup)))
    if not checkup.is_usable:
        raise Exit(1)
