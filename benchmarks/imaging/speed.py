"""The local inversion beside pyGIMLi's plain one, on the same readings and errors."""

import time

import numpy as np

import backsolve
from benchmarks.imaging.lines import field_lines, known_earths
from benchmarks.imaging.peer import plain_inversion
from benchmarks.pages import publish, table

FEWEST_RESISTANCES = 300
REPEATS = 3
HEADER = ["Line", "Readings", "pyGIMLi, s", "Backsolve, s", "Times faster", "Status", "Rejected"]


def timed_inversion(survey):
    """The median CPU time, after one call that loads the kernels."""
    seconds = []
    for _ in range(1 + REPEATS):
        start = time.process_time()
        section = backsolve.invert(survey, method="local")
        seconds.append(time.process_time() - start)
    return float(np.median(seconds[1:])), section


def chi2(survey, ratios):
    """Per valid reading, as pyGIMLi defines it, from predicted over measured values."""
    readings = survey.readings[survey.valid]
    misfit = ratios - 1 if survey.kind == "refraction" else np.log(np.abs(ratios))
    return (misfit * (readings["value"] / readings["error"]).to_numpy()) ** 2


def compare(name, survey):
    peer = plain_inversion(survey)
    seconds, section = timed_inversion(survey)
    ratios = (section.verdict.predicted / survey.readings["value"].to_numpy())[survey.valid]
    theirs, ours = chi2(survey, np.array(peer["ratios"])), chi2(survey, ratios)
    kept = section.verdict.kept[survey.valid]
    fits = [f"{theirs[rows].mean():.3g} / {ours[rows].mean():.3g}" for rows in (kept, slice(None))]
    times = peer["seconds"], seconds, round(peer["seconds"] / seconds)
    return name, len(kept), *times, section.status, (~kept).sum(), *fits


def main():
    lines = field_lines() | {name: survey for name, (survey, _) in known_earths().items()}
    for kind, fewest in (("refraction", 0), ("resistivity", FEWEST_RESISTANCES)):
        rows = [
            compare(name, survey)
            for name, survey in lines.items()
            if survey.kind == kind and survey.valid.sum() >= fewest
        ]
        gains = np.array([row[2] / row[3] for row in rows])
        verdict = (
            f"Geometric mean: **{np.exp(np.log(gains).mean()):.0f} times faster**. "
            f"Least: {gains.min():.0f} times."
        )
        text = table([*HEADER, "chi², kept", "chi², all"], rows)
        publish(f"speed-{kind}", f"{text}\n\n{verdict}")


if __name__ == "__main__":
    main()
