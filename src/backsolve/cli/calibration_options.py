"""What `fit`, `train` and `check` share."""

import gc
import os
import sys
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stdout
from pathlib import Path
from typing import Annotated

from typer import Argument, Exit, Option

from backsolve.errors import Interrupted
from backsolve.running.progress import say

ProblemName = Annotated[
    str, Argument(metavar="PROBLEM", help="A built-in's name, file.py:name, or a TOML file.")
]
ExampleCases = Annotated[
    Path | None, Argument(metavar="[CASES]", help="A table of cases, if the model needs one.")
]
Timeout = Annotated[float | None, Option(metavar="S", help="Kill a run after this many seconds.")]
IdColumn = Annotated[str | None, Option("--id", metavar="COLUMN", help="The column of case names.")]

INTERRUPTED = 130
OBJECTS_BETWEEN_COLLECTIONS = 10_000


@contextmanager
def running_a_model() -> Iterator[None]:
    """What the model prints goes to stderr, so that stdout holds the result alone."""
    # Passes over the libraries' objects while they load would take a tenth of a short job.
    thresholds = gc.get_threshold()
    gc.set_threshold(OBJECTS_BETWEEN_COLLECTIONS)
    sys.stdout.flush()
    stdout = os.dup(1)
    os.dup2(2, 1)
    try:
        with redirect_stdout(sys.stderr), warnings.catch_warnings():
            warnings.showwarning = lambda message, *_, **__: say(f"Warning: {message}")
            yield
    except Interrupted as interruption:
        say(str(interruption))
        raise Exit(INTERRUPTED) from None
    finally:
        os.dup2(stdout, 1)
        os.close(stdout)
        gc.set_threshold(*thresholds)
