"""One case with nothing to learn from: NIST's 27 nonlinear regression problems, from Start 1."""

from argparse import ArgumentParser
from statistics import median

import numpy as np
from numpy import arctan, cos, exp, pi, sin

import backsolve
from backsolve import Parameter, Problem
from backsolve.calibration.cases import read_cohort
from benchmarks import DATA, pages
from benchmarks.calibration import peers
from benchmarks.calibration.harness import Counted, cached, show

PEERS = ["DFO-LS", "least_squares"]


def _rational(b, x):
    split = len(b) // 2 + 1
    return np.polyval(b[:split][::-1], x) / np.polyval([*b[split:][::-1], 1], x)


def _cycles(b, x):
    waves = (12, b[1], b[2]), b[3:6], b[6:9]
    return b[0] + sum(c * cos(2 * pi * x / t) + s * sin(2 * pi * x / t) for t, c, s in waves)


def _peaks(b, x):
    peaks = sum(height * exp(-(((x - at) / width) ** 2)) for height, at, width in (b[2:5], b[5:8]))
    return b[0] * exp(-b[1] * x) + peaks


FORMULAS = {
    "Bennett5": lambda b, x: b[0] * (b[1] + x) ** (-1 / b[2]),
    "BoxBOD Misra1a": lambda b, x: b[0] * (1 - exp(-b[1] * x)),
    "Chwirut1 Chwirut2": lambda b, x: exp(-b[0] * x) / (b[1] + b[2] * x),
    "DanWood": lambda b, x: b[0] * x ** b[1],
    "ENSO": _cycles,
    "Eckerle4": lambda b, x: b[0] / b[1] * exp(-0.5 * ((x - b[2]) / b[1]) ** 2),
    "Gauss1 Gauss2 Gauss3": _peaks,
    "Hahn1 Kirby2 Thurber": _rational,
    "Lanczos1 Lanczos2 Lanczos3": lambda b, x: b[::2] @ exp(-np.outer(b[1::2], x)),
    "MGH09": lambda b, x: b[0] * (x**2 + x * b[1]) / (x**2 + x * b[2] + b[3]),
    "MGH10": lambda b, x: b[0] * exp(b[1] / (x + b[2])),
    "MGH17": lambda b, x: b[0] + b[1] * exp(-x * b[3]) + b[2] * exp(-x * b[4]),
    "Misra1b": lambda b, x: b[0] * (1 - (1 + b[1] * x / 2) ** -2),
    "Misra1c": lambda b, x: b[0] * (1 - (1 + 2 * b[1] * x) ** -0.5),
    "Misra1d": lambda b, x: b[0] * b[1] * x / (1 + b[1] * x),
    "Nelson": lambda b, x, z: b[0] - b[1] * x * exp(-b[2] * z),
    "Rat42": lambda b, x: b[0] / (1 + exp(b[1] - b[2] * x)),
    "Rat43": lambda b, x: b[0] / (1 + exp(b[1] - b[2] * x)) ** (1 / b[3]),
    "Roszman1": lambda b, x: b[0] - b[1] * x - arctan(b[2] / (x - b[3])) / pi,
}
MODELS = {name: formula for names, formula in FORMULAS.items() for name in names.split()}


class Regression:
    """One problem, in a box that spans both starts and the answer, widened twofold at each end."""

    def __init__(self, name: str, *, start: int = 1, log: bool = False):
        lines = (DATA / "nist" / f"{name}.dat").read_text().splitlines()
        values = np.array([line.split()[2:5] for line in lines[40:50] if "=" in line], dtype=float)
        self.certified = next(float(s.split()[-1]) for s in lines if s.startswith("Residual Sum"))
        measured, *self.predictors = np.loadtxt(lines[60:]).T
        self.measured = np.log(measured) if name == "Nelson" else measured
        self.formula = MODELS[name]
        parameters = {}
        for number, row in enumerate(values, start=1):
            lower, upper = min(*row / 2, *row * 2), max(*row / 2, *row * 2)
            parameters[f"b{number}"] = Parameter(
                lower, upper, start=row[start - 1], log=bool(log and lower > 0)
            )
        # A tolerance that gives away nothing about the certified residual.
        self.tolerance = 0.05 * float(self.measured.std())
        self.problem = Problem(self.model, parameters, {"y": self.tolerance}, name=name)
        self.rows = [{"y": self.measured}]
        self.budget = 100 * (len(values) + 1)

    def model(self, params, case):
        with np.errstate(all="ignore"):
            return {"y": self.formula(np.array(list(params.values())), *self.predictors)}

    def squares(self, params) -> float:
        with np.errstate(all="ignore"):
            return float(np.sum((self.model(params, {})["y"] - self.measured) ** 2))

    def is_solved(self, squares: float) -> bool:
        return squares <= 1.001 * self.certified or squares < 1e-20

    def first_solved(self, history) -> int | None:
        return next((n for n, s in enumerate(history, start=1) if self.is_solved(s)), None)


def run_peer(peer: str, regression: Regression, *, restarts: bool):
    """The run at which it was solved, or None, and the runs spent in all."""
    problem = regression.problem

    def compute():
        case = read_cohort(problem, regression.rows).cases[0]
        trial = peers.solve(
            peer, problem, case, budget=regression.budget, goal="best", restarts=restarts
        )
        return regression.first_solved(
            np.array(trial.squares) * regression.tolerance**2
        ), trial.runs

    return cached((peer, restarts, problem.name, problem.parameters), compute)


def run_planner(regression: Regression, seed: int):
    """As for a peer, but solved only if the fit that it reports is."""
    counted = Counted(regression.problem)
    fits = backsolve.fit(
        counted.problem, regression.rows, goal="best", budget=regression.budget, rng=seed
    )
    reported = regression.squares(fits.table.iloc[0][list(regression.problem.parameters)].to_dict())
    first = regression.first_solved(regression.squares(params) for params, _ in counted.calls)
    return first if regression.is_solved(reported) else None, len(counted.calls)


def summary(results) -> str:
    rows = []
    for method in next(iter(results.values())):
        outcomes = [result[method] for result in results.values()]
        solved = [first for first, _ in outcomes if first]
        shared = [r[method][0] for r in results.values() if r["Planner"][0] and r["DFO-LS"][0]]
        medians = [median(runs) if runs and all(runs) else "" for runs in (solved, shared)]
        rows.append([method, len(solved), *medians, median(runs for _, runs in outcomes)])
    header = [
        "Method",
        f"Solved, of {len(results)}",
        "Median runs to solve",
        "The same, where both the planner and DFO-LS solve",
        "Median runs to stop",
    ]
    return pages.table(header, rows)


def main(arguments=()) -> None:
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--start", type=int, choices=[1, 2], default=1)
    parser.add_argument("--log", action="store_true", help="log scales for positive parameters")
    options = parser.parse_args(arguments)
    results = {}
    for name in options.names or sorted(MODELS):
        regression = Regression(name, start=options.start, log=options.log)
        results[name] = {"Planner": run_planner(regression, options.seed)}
        results[name] |= {peer: run_peer(peer, regression, restarts=False) for peer in PEERS}
        results[name]["DFO-LS, restarted"] = run_peer("DFO-LS", regression, restarts=True)
    rows = [
        [name, *(f"{first or 'no'} ({runs})" for first, runs in result.values())]
        for name, result in results.items()
    ]
    publish = options == parser.parse_args([])
    show("nist problems", pages.table(["Problem", *results[name]], rows), publish=publish)
    show("nist", summary(results), publish=publish)


if __name__ == "__main__":
    main(None)
