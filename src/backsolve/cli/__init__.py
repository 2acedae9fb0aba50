"""Arguments in, API calls, printing. Commands import the API only when they run."""

import sys

import typer

from backsolve.cli.check import check
from backsolve.cli.fit import fit
from backsolve.cli.info import info
from backsolve.cli.simulate import simulate
from backsolve.cli.train import train
from backsolve.errors import InputError, JobError

app = typer.Typer(
    help="Find the parameters that make a simulator reproduce measurements.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
app.command()(fit)
app.command()(train)
app.command()(check)
app.command()(info)
app.command()(simulate)


def main() -> None:
    try:
        app(prog_name="backsolve")
    except (InputError, JobError) as error:
        print(f"backsolve: {error}", file=sys.stderr)
        sys.exit(2 if isinstance(error, InputError) else 1)
