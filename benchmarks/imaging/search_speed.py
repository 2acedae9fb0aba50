"""The whole `backsolve invert` command beside pyGIMLi's examples, and what a second worker buys."""

import tempfile
from pathlib import Path

from benchmarks import DATA
from benchmarks.imaging.peer import EXAMPLES, example_inversion
from benchmarks.pages import publish, table
from benchmarks.process import cost_of

LONG_SEARCH = 3000


def seconds(name, *options):
    """By the clock, from the start of the process to its written report."""
    with tempfile.TemporaryDirectory() as folder:
        return cost_of("invert", DATA / "surveys" / name, "--out", folder, *options)[0]


def main():
    rows = []
    for name in EXAMPLES:
        seconds(name, "--budget", "20")
        ours, peer = seconds(name), example_inversion(name)["seconds"]
        rows.append((Path(name).name, peer, ours, ours / peer))
    header = "Line", "pyGIMLi's example (s)", "backsolve invert (s)", "Share"
    publish("search-speed", table(header, rows))

    name, budget = "unified/bedrock.dat", ("--budget", str(LONG_SEARCH))
    one, two = (seconds(name, *budget, "--workers", workers) for workers in "12")
    header = "Line", "Budget", "One worker (s)", "Two workers (s)", "Speed-up"
    publish("search-workers", table(header, [(Path(name).name, LONG_SEARCH, one, two, one / two)]))


if __name__ == "__main__":
    main()
