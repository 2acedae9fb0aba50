"""Real curves, fitted to the optimum in several orders: theophylline subjects and catchments."""

from argparse import ArgumentParser
from inspect import getsource

import numpy as np
import pandas as pd

import backsolve
from backsolve.calibration.cases import read_cohort
from benchmarks import DATA, pages
from benchmarks.calibration import peers
from benchmarks.calibration.harness import Counted, cached, show
from examples import catchments, theophylline

NEAR = 1.001
SHUFFLES = 3
STUDIES = {
    "theophylline": (theophylline, pd.read_csv),
    "catchments": (catchments, catchments.read_basins),
}


def run_peers(problem, table):
    """Each case's least sum of squares by any peer, and DFO-LS's history up to its own stop."""
    least, histories = {}, {}
    budget = 100 * (len(problem.box) + 1)
    for case in read_cohort(problem, table).cases:
        trials = [
            peers.solve(peer, problem, case, budget=budget, goal="best", restarts=False)
            for peer in ("DFO-LS", "BOBYQA", "CMA-ES")
        ]
        trials.append(peers.solve("least_squares", problem, case, budget=4 * budget, goal="best"))
        least[case.name] = min(trial.least for trial in trials)
        histories[case.name] = trials[0].squares
    return least, histories


def run_planner(problem, table, least, seed):
    """The runs in all, and each reported fit's sum of squares over the peers' least."""
    counted = Counted(problem)
    fits = backsolve.fit(counted.problem, table, goal="best", rng=seed)
    ratios = [
        np.sum(fit.case.residuals(fit.finding.best.outputs) ** 2) / least[fit.case.name]
        for fit in fits.cases
    ]
    print(problem.name, *(f"{f.case.name}: {f.runs}," for f in fits.cases), flush=True)
    return len(counted.calls), ratios


def orders(table, id_column, seed):
    cases = [rows for _, rows in table.groupby(id_column, sort=False)]
    yield "as filed", table
    yield "reversed", pd.concat(cases[::-1], ignore_index=True)
    rng = np.random.default_rng(seed)
    for number in range(1, SHUFFLES + 1):
        shuffled = [cases[place] for place in rng.permutation(len(cases))]
        yield f"shuffle {number}", pd.concat(shuffled, ignore_index=True)


def study(name: str, seed: int) -> str:
    example, read = STUDIES[name]
    problem, table = example.problem, read(DATA / "curves" / f"{name}.csv")
    least, histories = cached(getsource(example), lambda: run_peers(problem, table))
    relative = [np.array(squares) / least[case] for case, squares in histories.items()]
    peer_runs, peer_ratios = sum(map(len, relative)), [ratios.min() for ratios in relative]
    results = {"DFO-LS, to its own stop": (peer_runs, peer_ratios)}
    # No real user can stop there, since it takes the answer to know when.
    arrivals = [
        np.argmax(ratios <= NEAR) + 1 if ratios.min() <= NEAR else len(ratios)
        for ratios in relative
    ]
    results["DFO-LS, stopped by an oracle at 0.1%"] = (
        sum(arrivals),
        [r[:n].min() for r, n in zip(relative, arrivals, strict=True)],
    )
    for order, ordered in orders(table, problem.id, seed):
        results[f"Planner, {order}"] = run_planner(problem, ordered, least, seed)
    rows = [
        [method, runs, runs / peer_runs, sum(r <= NEAR for r in ratios), f"{max(ratios) - 1:.3%}"]
        for method, (runs, ratios) in results.items()
    ]
    header = ["Method", "Runs in all", "Share of DFO-LS's", f"Within 0.1%, of {len(least)}"]
    return pages.table([*header, "Worst excess"], rows)


def main(arguments=()) -> None:
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("studies", nargs="*", help=" or ".join(STUDIES))
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args(arguments)
    for name in options.studies or STUDIES:
        show(name, study(name, options.seed), publish=options.seed == 0)


if __name__ == "__main__":
    main(None)
