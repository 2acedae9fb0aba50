"""The published experiments on synthetic cases: the tabular agent, Nelder-Mead and the planner.

With ``--planner``, print the planner's figures alone, which takes seconds.
"""

import sys
import time
from dataclasses import replace

import numpy as np

import backsolve
from backsolve.calibration.agents.tabular import Tabular
from backsolve.calibration.agents.tabular.starts import random_starts
from backsolve.calibration.cases import read_cohort
from benchmarks.calibration import peers
from benchmarks.pages import publish, table

NAMES = ("rosenbrock", *(f"circulation-{size}p" for size in (2, 3, 5, 6)))
TRAINING_CASES, TEST_CASES = 100, 100
# The crippled agents often spend their whole budget, so they get fewer cases.
ABLATION_CASES = 40
PLANNER_RUNS_PER_PARAMETER = 50


def ablated(agent, problem, *, starts: bool, policy: str):
    """The agent with random starts, or with its policy "random" or "none"."""

    class Ablated(Tabular):
        def begin(self, case, goal, budget, rng):
            search = agent.begin(case, goal, budget, rng)
            if not starts:
                search = replace(search, starts=random_starts(len(problem.box), rng))
            if policy == "random":
                search = replace(search, values=lambda run: 0.0)
            return replace(search, patience=0) if policy == "none" else search

    return Ablated(problem)


ABLATIONS = {
    "Starts and policy": {"starts": True, "policy": "learned"},
    "Starts alone": {"starts": True, "policy": "none"},
    "Starts, random actions": {"starts": True, "policy": "random"},
    "Random starts, policy": {"starts": False, "policy": "learned"},
    "Random starts and actions": {"starts": False, "policy": "random"},
}


def by_agent(problem, cases, agent, budget):
    fits = backsolve.fit(problem, cases, agent=agent, budget=budget).table
    return fits.runs.mean(), (fits.status == "met").mean()


def by_nelder_mead(problem, cases, budget):
    cohort = read_cohort(problem, cases).cases
    trials = [
        peers.solve("Nelder-Mead", problem, c, budget=budget, rng=n) for n, c in enumerate(cohort)
    ]
    return np.mean([trial.runs for trial in trials]), np.mean([trial.met for trial in trials])


def shown(result):
    runs, met = result
    return f"{runs:.3g} ({met:.0%})"


def experiment(name, *, planner_only):
    problem = backsolve.models.BUILT_IN[name]()
    training = backsolve.models.synthetic_cases(problem, TRAINING_CASES, rng=11)
    cases = backsolve.models.synthetic_cases(problem, TEST_CASES, rng=12)
    budget = Tabular(problem).default_budget("met")
    lessons = PLANNER_RUNS_PER_PARAMETER * len(problem.box)
    planners = (None, backsolve.train(problem, training, runs=lessons))
    planned = [shown(by_agent(problem, cases, planner, budget)) for planner in planners]
    if planner_only:
        return {"planner": (name, *planned, lessons)}

    began = time.process_time()
    agent = backsolve.train(problem, training, method="tabular")
    seconds, cost = time.process_time() - began, agent.default_training_runs()
    tabular, simplex = (
        by_agent(problem, cases, agent, budget),
        by_nelder_mead(problem, cases, budget),
    )
    saved = simplex[0] - tabular[0]
    parts = [
        shown(by_agent(problem, cases[:ABLATION_CASES], ablated(agent, problem, **kept), budget))
        for kept in ABLATIONS.values()
    ]
    return {
        "tabular": (name, budget, shown(tabular), shown(simplex), simplex[0] / tabular[0]),
        "training": (
            name,
            f"{cost:,}",
            seconds,
            agent.states,
            cost / saved if saved > 0 else "never",
        ),
        "ablation": (name, *parts),
        "planner": (name, *planned, lessons, shown(tabular)),
    }


HEADERS = {
    "tabular": ["Budget", "Tabular", "Nelder-Mead", "Times fewer"],
    "training": ["Training runs", "CPU seconds", "States", "Cases to break even"],
    "ablation": list(ABLATIONS),
    "planner": ["Planner, untrained", "Planner, trained", "Its training runs", "Tabular"],
}


def main(*, planner_only=False):
    results = [experiment(name, planner_only=planner_only) for name in NAMES]
    if planner_only:
        print(table(["Set-up", *HEADERS["planner"][:-1]], [row["planner"] for row in results]))
        return
    for slot, header in HEADERS.items():
        publish(f"published-{slot}", table(["Set-up", *header], [row[slot] for row in results]))


if __name__ == "__main__":
    main(planner_only="--planner" in sys.argv)
