"""Start-up, the demo and the imaging commands, as users call them."""

import os
import sys
import tempfile
from pathlib import Path

from benchmarks.pages import publish, table
from benchmarks.process import cost_of

# Only the number of stations changes, so readings grow in step.
EARTH = "--layer", "80:3", "--layer", "25:7", "--layer", "400"
SPEEDS = "--layer", "500:3", "--layer", "1400:7", "--layer", "3200"
STATIONS, CHANNELS = (32, 320), 32
HEADER = "Command", "Seconds", "CPU seconds", "Peak MB"


def start_up(folder):
    """With a Numba cache of its own, which starts empty."""
    environment = os.environ | {"NUMBA_CACHE_DIR": str(folder / "kernels")}
    yield "--help", *min(cost_of("--help") for _ in range(3))
    for name in ("demo, the first after installing", "demo, again"):
        yield name, *cost_of("demo", "--out", folder / "demo", env=environment)


def imaging(folder, name, *layout):
    line, out = folder / f"{name}.dat", folder / name
    yield f"simulate, {name}", *cost_of("simulate", *layout, "--channels", CHANNELS, "--out", line)
    yield "info", *cost_of("info", line)
    for method in ("local", "perturb", "search"):
        yield f"invert, {method}", *cost_of("invert", line, "--method", method, "--out", out)


def main(sizes=STATIONS):
    with tempfile.TemporaryDirectory() as name:
        folder, rows = Path(name), []
        publish("start-up", table(HEADER, start_up(folder)))
        for kind, earth in (
            ("electrodes", EARTH),
            ("geophones", (*SPEEDS, "--array", "refraction")),
        ):
            cost_of("simulate", *earth, "--stations", 16, "--out", folder / "warm.dat")
            cost_of("invert", folder / "warm.dat", "--out", folder / kind)  # Compiles its kernels.
            for count in sizes:
                rows += imaging(folder, f"{count} {kind}", *earth, "--stations", count)
        publish("imaging-commands", table(HEADER, rows))


if __name__ == "__main__":
    main([int(word) for word in sys.argv[1:]] or STATIONS)
