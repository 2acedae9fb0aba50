"""Options that several commands share."""

from pathlib import Path
from typing import Annotated

from typer import Option

Out = Annotated[Path | None, Option(metavar="DIR", help="Folder for the results.")]
Seed = Annotated[int, Option(min=0, metavar="N", help="The same seed gives the same result.")]
Workers = Annotated[int, Option(min=1, metavar="N", help="Processes to work in.")]
Scheduler = Annotated[str | None, Option(metavar="ADDRESS", help="A Dask scheduler to work on.")]
AsJson = Annotated[bool, Option("--json", help="Print the summary as JSON on stdout.")]
