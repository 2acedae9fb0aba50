"""Time and memory of the local inversion as a roll-along line grows."""

import resource
import sys
import time
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context

import numpy as np

import backsolve
from backsolve import Earth, Layer
from benchmarks.pages import publish, table

SPACING = 2.0
# The array, the stations that are live at once, and the lengths.
LINES = (
    ("dipole-dipole", 48, (125, 250, 500)),
    ("wenner", 143, (500,)),
    ("refraction", 68, (75, 150, 300)),
)


def long_line(array, channels, stations):
    """Three layers of wavy thickness under gentle hills."""
    x = SPACING * np.arange(stations)
    values = (500, 1500, 3500) if array == "refraction" else (200, 30, 800)
    thicknesses = 3 + 1.5 * np.sin(x / 17), 8 + 4 * np.sin(x / 29)
    layers = [Layer(v, np.c_[x, t]) for v, t in zip(values, thicknesses, strict=False)]
    earth = Earth([*layers, Layer(values[-1])], topography=np.c_[x, 3 * np.sin(x / 40)])
    layout = {"array": array, "channels": channels, "shots": x if array == "refraction" else None}
    return backsolve.simulate(earth, stations=stations, spacing=SPACING, **layout)


def measure(small, survey):
    """In a process of its own, so that the peak memory is this line's."""
    backsolve.invert(small, method="local")
    start = time.process_time()
    section = backsolve.invert(survey, method="local")
    middle = time.process_time()
    section.bounds(0, 0)
    seconds = middle - start, time.process_time() - middle
    return section.grid.size, section.chi2, *seconds, peak_megabytes()


def peak_megabytes():
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return peak / (1e6 if sys.platform == "darwin" else 1e3)


def rows():
    # A new process starts with its parent's peak, so the lines too are made in others.
    with ProcessPoolExecutor(1, get_context("spawn"), max_tasks_per_child=1) as pool:
        for array, channels, counts in LINES:
            small = pool.submit(long_line, array, channels, 16).result()
            for stations in counts:
                survey = pool.submit(long_line, array, channels, stations).result()
                figures = pool.submit(measure, small, survey).result()
                yield array, stations, f"{survey.valid.sum():,}", *figures


def main():
    header = ["Line", "Stations", "Readings", "Cells", "chi²", "Seconds", "Bounds, s", "Peak MB"]
    publish("long-lines", table(header, rows()))


if __name__ == "__main__":
    main()
