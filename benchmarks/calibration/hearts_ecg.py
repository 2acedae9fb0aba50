"""The conduction model on real subjects: the untrained planner against a dense grid."""

from functools import cache

import numpy as np
import pandas as pd

import backsolve
from backsolve.calibration.cases import read_cohort
from benchmarks import DATA
from benchmarks.calibration import peers
from benchmarks.calibration.harness import cached
from benchmarks.pages import publish, table

ECG = backsolve.models.electrophysiology()
# Speeds rise by this factor from node to node: 59 for the muscle and 84 for each Purkinje system.
FACTOR, MUSCLE, PURKINJE = 10 ** (1 / 83), 59, 84


def dense_grid():
    """Durations and axes. Scaling all speeds only scales time, so one run serves a diagonal."""

    @cache
    def at_slowest_muscle(left, right):
        speeds = ECG.box.lower * FACTOR ** np.array([0, left, right])
        return tuple(ECG.model(dict(zip(ECG.box.names, speeds, strict=True)), {}).values())

    muscle, left, right = np.indices((MUSCLE, PURKINJE, PURKINJE)).reshape(3, -1)
    ratios = zip((left - muscle).tolist(), (right - muscle).tolist(), strict=True)
    duration, axis = np.array([at_slowest_muscle(*ratio) for ratio in ratios]).T
    return duration / FACTOR**muscle, axis


def reachable(subjects: pd.DataFrame):
    duration, axis = dense_grid()
    return np.array(
        [
            np.any(np.abs((axis[np.abs(duration - ms) <= 5] - degrees + 180) % 360 - 180) <= 10)
            for ms, degrees in zip(subjects.qrs_duration_ms, subjects.qrs_axis_deg, strict=True)
        ]
    )


def by_dfols(subjects: pd.DataFrame):
    cases = read_cohort(ECG, subjects).cases
    trials = (peers.solve("DFO-LS", ECG, case, budget=60) for case in cases)
    return [(trial.met, trial.runs) for trial in trials]


def main():
    subjects = pd.read_csv(DATA / "patients" / "ecg.csv")
    key = repr(ECG.parameters), subjects.to_csv()
    on_grid = np.array(cached(("grid", key), lambda: reachable(subjects).tolist()))
    peer_met, peer_runs = np.array(cached(("DFO-LS", key), lambda: by_dfols(subjects))).T
    fits = backsolve.fit(ECG, subjects).table
    rows = [("Dense grid", on_grid.sum(), "100%", "", "", "")]
    for label, met, runs in (
        ("Planner", np.array(fits.status == "met"), fits.runs.to_numpy()),
        ("DFO-LS", peer_met, peer_runs),
    ):
        share, spent = f"{met[on_grid].mean():.1%}", runs[on_grid]
        rows.append((label, met.sum(), share, np.median(spent), spent.mean(), runs.sum()))
    header = ["Method", f"Met, of {len(subjects)}", "Of those that the grid meets"]
    publish("ecg", table([*header, "Median runs on those", "Mean", "Runs in all"], rows))


if __name__ == "__main__":
    main()
