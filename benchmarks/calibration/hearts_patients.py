"""The circulation model on real patients: the untrained planner against DFO-LS."""

import time

import numpy as np
import pandas as pd

import backsolve
from backsolve.calibration.cases import read_cohort
from benchmarks import DATA
from benchmarks.calibration import peers
from benchmarks.calibration.harness import cached
from benchmarks.pages import publish, table

HEART = backsolve.models.circulation()
PEER_BUDGET = 200
LONG_RUNS = {"least_squares": 700, "DFO-LS": 300}
ORDERS = 3


def patients() -> pd.DataFrame:
    return pd.read_csv(DATA / "patients" / "harrod.csv", dtype={"case": str})


def complete_patients():
    everyone = patients()
    complete = everyone.dropna()
    rows = []
    for order in range(ORDERS):
        shuffled = everyone.sample(frac=1, random_state=order) if order else everyone
        began = time.process_time()
        fits = backsolve.fit(HEART, shuffled).table
        seconds = time.process_time() - began
        print(f"{len(fits)} rows in {seconds:.1f} s: {fits.status.value_counts().to_dict()}")
        fits = fits[fits.case.isin(complete.case)]
        label = f"shuffle {order}" if order else "the file's order"
        rows.append(_row(f"Planner, {label}", fits.status == "met", fits.runs))
    results = [_peer("DFO-LS", case, PEER_BUDGET) for case in read_cohort(HEART, complete).cases]
    rows.append(_row("DFO-LS", [r["met"] for r in results], [r["runs"] for r in results]))
    header = ["Method", f"Met, of {len(complete)}", "Median runs", "Mean", "Most"]
    publish("harrod", table(header, rows))


def _peer(peer, case, budget, goal="met"):
    def solve():
        trial = peers.solve(peer, HEART, case, budget=budget, goal=goal)
        return {"met": trial.met, "runs": trial.runs, "squares": trial.least}

    return cached((peer, HEART.parameters, case, budget, goal), solve)


def _row(label, met, runs):
    return label, sum(met), np.median(runs), np.mean(runs), max(runs)


def contradictory(real: pd.DataFrame) -> pd.DataFrame:
    """Real rows with one number made impossible, as a slip in a record would."""
    slips = {
        "wedge over systolic": lambda row: {"pcwp_mmHg": row.pa_sys_mmHg + 6},
        "no pulse pressure": lambda row: {"dbp_mmHg": row.sbp_mmHg - 5},
        "pulmonary pressures swapped": lambda row: {
            "pa_sys_mmHg": row.pa_dia_mmHg,
            "pa_dia_mmHg": row.pa_sys_mmHg,
        },
    }
    chosen = real.sample(3 * len(slips), random_state=0)
    return pd.DataFrame(
        dict(row) | slip(row) | {"case": f"{row.case}, {name}"}
        for (_, row), (name, slip) in zip(chosen.iterrows(), 3 * list(slips.items()), strict=True)
    )


def patients_who_cannot_be_met():
    real = patients().dropna()
    cohort = pd.concat([real, contradictory(real)]).sample(frac=1, random_state=0)
    fits = backsolve.fit(HEART, cohort).table
    rows = []
    for case, fit in zip(read_cohort(HEART, cohort).cases, fits.itertuples(), strict=True):
        if fit.status == "met":
            continue
        results = [_peer(peer, case, budget, "best") for peer, budget in LONG_RUNS.items()]
        least = np.sqrt(min(result["squares"] for result in results) / len(case.targets))
        excess = f"{fit.misfit / least - 1:+.1%}"
        rows.append((case.name, fit.status, fit.runs, fit.misfit, least, excess))
    header = ["Patient", "Status", "Runs", "Misfit", "Peers' least misfit", "Excess"]
    publish("harrod-closest", table(header, sorted(rows, key=lambda row: row[0].split(",")[-1])))


def main():
    complete_patients()
    patients_who_cannot_be_met()


if __name__ == "__main__":
    main()
