"""Established optimisers, on the agents' terms.

Each sees the same unit box, start and weighted residuals as an agent. Every call of the model is
counted by a wrapper. One that converges without meeting the case starts again at a random point.
"""

import warnings
from collections.abc import Callable
from contextlib import suppress

import numpy as np

from backsolve.calibration.case import Case
from backsolve.calibration.problem import Problem
from backsolve.calibration.run import run_model

# Optimisers cannot be told that a run failed, so they are shown a very poor fit instead.
FAILED_RESIDUAL = 1e6
# The step, in the unit box, at which a search for a point within tolerance is given up and
# restarted, and the one at which a search for the optimum has converged.
COARSE, FINE = 1e-3, 1e-8


class Stop(Exception):
    """The case is met, or the budget is spent."""


class Trial:
    """One peer's runs on one case. `squares` holds each run's residual sum of squares."""

    def __init__(self, problem: Problem, case: Case, budget: int, *, stop_when_met=True):
        self.problem, self.case, self.budget = problem, case, budget
        self.stop_when_met = stop_when_met
        self.squares: list[float] = []
        self.met = False
        self.best_point, self.least = problem.box.start, np.inf

    @property
    def runs(self) -> int:
        return len(self.squares)

    @property
    def over(self) -> bool:
        return self.runs >= self.budget or (self.met and self.stop_when_met)

    def residuals(self, point):
        if self.over:
            raise Stop
        run = run_model(self.problem, self.case, np.clip(point, 0, 1))
        if run.failure:
            points = sum(len(target.measured) for target in self.case.targets.values())
            residuals = np.full(points, FAILED_RESIDUAL)
        else:
            residuals = self.case.residuals(run.outputs)
            self.met = self.met or self.case.is_met_by(run.outputs)
        squares = np.inf if run.failure else float(residuals @ residuals)
        if squares < self.least:
            self.best_point, self.least = run.point, squares
        self.squares.append(squares)
        return residuals

    def cost(self, point) -> float:
        residuals = self.residuals(point)
        return float(residuals @ residuals)


def dfols(trial: Trial, start, precision, rng, **options):
    import dfols

    bounds = np.zeros(len(start)), np.ones(len(start))
    dfols.solve(
        trial.residuals,
        start,
        bounds=bounds,
        rhobeg=0.1,
        rhoend=precision,
        maxfun=trial.budget + len(start) + 2,
        do_logging=False,
        user_params={"model.abs_tol": 1e-30, **options},
    )


def dfols_soft_restarts(trial: Trial, start, precision, rng):
    """DFO-LS's own restarts, which widen the trust region around the best point."""
    dfols(trial, start, precision, rng, **{"restarts.use_restarts": True})


def bobyqa(trial: Trial, start, precision, rng):
    import nlopt

    optimiser = nlopt.opt(nlopt.LN_BOBYQA, len(start))
    optimiser.set_lower_bounds(0.0)
    optimiser.set_upper_bounds(1.0)
    optimiser.set_initial_step(0.2)
    optimiser.set_xtol_abs(precision)

    def cost(point, _gradient):
        if trial.over:
            optimiser.force_stop()
            return 0.0
        return trial.cost(point)

    optimiser.set_min_objective(cost)
    with suppress(nlopt.RoundoffLimited, nlopt.ForcedStop):
        optimiser.optimize(start)


def least_squares(trial: Trial, start, precision, rng):
    from scipy.optimize import least_squares

    # SciPy's difference step is relative, so the box is moved to [1, 2], away from zero.
    least_squares(
        lambda shifted: trial.residuals(shifted - 1),
        start + 1,
        bounds=(1, 2),
        diff_step=precision,
        xtol=precision,
        ftol=precision,
        max_nfev=trial.budget,
    )


def cma_es(trial: Trial, start, precision, rng):
    import cma

    options = {"bounds": [0, 1], "tolx": precision, "verbose": -9, "seed": rng.integers(1, 2**31)}
    strategy = cma.CMAEvolutionStrategy(start, 0.25, options)
    while not strategy.stop():
        points = strategy.ask()
        strategy.tell(points, [trial.cost(point) for point in points])


def nelder_mead(trial: Trial, start, precision, rng):
    from scipy.optimize import minimize

    inwards = np.where(start > 0.5, -0.2, 0.2)
    options = {
        "initial_simplex": np.vstack([start, start + np.diag(inwards)]),
        "xatol": precision,
        "fatol": np.inf,
        "maxfev": trial.budget + 1,
        "adaptive": len(start) > 2,
    }
    minimize(trial.cost, start, method="Nelder-Mead", bounds=[(0, 1)] * len(start), options=options)


PEERS: dict[str, Callable] = {
    "DFO-LS": dfols,
    "DFO-LS, soft restarts": dfols_soft_restarts,
    "BOBYQA": bobyqa,
    "least_squares": least_squares,
    "CMA-ES": cma_es,
    "Nelder-Mead": nelder_mead,
}


def solve(peer: str, problem: Problem, case: Case, *, budget, goal="met", restarts=True, rng=0):
    """Run `peer` on one case, and return its `Trial`.

    With ``goal="best"`` it goes on past the tolerances. With ``restarts=False`` it stops where it
    first converges.
    """
    rng = np.random.default_rng(rng)
    trial = Trial(problem, case, budget, stop_when_met=goal == "met")
    start = problem.box.start.copy()
    np.random.seed(rng.integers(2**31))  # noqa: NPY002 (DFO-LS draws from the global state)
    with warnings.catch_warnings(), suppress(Stop):
        warnings.simplefilter("ignore")
        while not trial.over:
            with suppress(np.linalg.LinAlgError):
                PEERS[peer](trial, start, COARSE if goal == "met" else FINE, rng)
            if not restarts:
                break
            start = rng.uniform(0.05, 0.95, len(start))
    return trial
