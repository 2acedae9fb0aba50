"""Options of the commands that read surveys."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

SurveyFiles = Annotated[
    list[Path], Argument(metavar="FILE...", help="Survey files, in any known format.")
]
Error = Annotated[
    str | None,
    Option(metavar="E", help='The readings\' error: in ohm or s, "3%", or "3% + 0.0005".'),
]
Electrodes = Annotated[
    Path | None, Option(metavar="FILE", help="The stations' true positions, in order.")
]
Topography = Annotated[
    Path | None, Option(metavar="FILE", help="x and elevation at points along the line.")
]
Spacing = Annotated[
    float | None, Option(metavar="M", help="The true electrode spacing, in metres.")
]
ReversedCable = Annotated[
    list[Path] | None,
    Option("--reversed", metavar="FILE", help="A file measured with the cable turned round."),
]
OneLine = Annotated[
    bool | None,
    Option(
        "--one-line/--separate",
        help="Whether several files are one line. By default their content decides.",
        show_default=False,
    ),
]
