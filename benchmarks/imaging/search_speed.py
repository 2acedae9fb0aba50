"""The whole `backsolve invert` command beside pyGIMLi's examples, and what a second worker buys."""

import subprocess
import sys
import tempfile
import time
from pathlib import Path

from benchmarks import DATA
from benchmarks.imaging.peer import EXAMPLES, example_inversion
from benchmarks.pages import publish, table

LONG_SEARCH = 3000


def seconds(name, *options):
    """By the clock, from the start of the process to its written report."""
    with tempfile.TemporaryDirectory() as folder:
        command = [sys.executable, "-m", "backsolve", "invert", DATA / "surveys" / name]
        start = time.perf_counter()
        subprocess.run([*command, "--out", folder, *options], check=True, capture_output=True)
        return time.perf_counter() - start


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
