"""Arguments in, API calls, printing. Commands import the API only when they run."""

import atexit
import gc
import sys

import typer

from backsolve.cli.check import check
from backsolve.cli.demo import demo
from backsolve.cli.fit import fit
from backsolve.cli.info import info
from backsolve.cli.invert import invert
from backsolve.cli.simulate import simulate
from backsolve.cli.train import train
from backsolve.errors import InputError, JobError
from backsolve.running.progress import say

app = typer.Typer(
    help="Find the parameters that make a simulator reproduce measurements.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
for command in (demo, fit, train, check, invert, info, simulate):
    app.command()(command)


def main() -> None:
    if sys.argv[1:2] in (["demo"], ["invert"], ["info"], ["simulate"]):
        # Collecting the libraries' objects takes up to half a second. Only a user's model could
        # leave open files that need the last pass.
        gc.set_threshold(50_000)
        atexit.register(gc.freeze)
    try:
        app(prog_name="backsolve")
    except (InputError, JobError) as error:
        say(f"backsolve: {error}")
        sys.exit(2 if isinstance(error, InputError) else 1)
