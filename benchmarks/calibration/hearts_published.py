"""The published experiments on synthetic cases: the tabular agent, Nelder-Mead and the planner.

With ``--planner`` or ``--tabular``, only that agent's part. The planner's takes seconds.
"""

import sys
import time
from contextlib import suppress
from dataclasses import replace

import numpy as np
from scipy.optimize import minimize

import backsolve
from backsolve.calibration.agents.tabular import Tabular
from backsolve.calibration.agents.tabular.starts import random_starts
from backsolve.calibration.cases import read_cohort
from benchmarks.calibration import peers
from benchmarks.pages import publish, table

NAMES = ("rosenbrock", *(f"circulation-{size}p" for size in (2, 3, 5, 6)), "electrophysiology")
TRAINING_CASES, TEST_CASES = 100, 100
# Some crippled agents often spend their whole budget, so they get fewer cases.
ABLATION_CASES = 30
SHORT_TRAINING = 1000
PLANNER_RUNS_PER_PARAMETER = 50


def set_up(name):
    problem = backsolve.models.BUILT_IN[name]()
    training = backsolve.models.synthetic_cases(problem, TRAINING_CASES, rng=11)
    cases = backsolve.models.synthetic_cases(problem, TEST_CASES, rng=12)
    return problem, training, cases, Tabular(problem).default_budget("met")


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


def default_simplex():
    """In 2p the ratio is capped by the peer's few runs, so it matters how the peer is set up."""
    problem, _, cases, budget = set_up("circulation-2p")
    box = problem.box
    trials = [peers.Trial(problem, case, budget) for case in read_cohort(problem, cases).cases]
    for trial in trials:
        with suppress(peers.Stop):
            minimize(trial.cost, box.start, method="Nelder-Mead", bounds=[(0, 1)] * len(box))
    result = np.mean([trial.runs for trial in trials]), np.mean([trial.met for trial in trials])
    at_once = np.mean([trial.runs == 1 for trial in trials])
    publish(
        "published-simplex",
        f"In 2p the start itself meets {at_once:.0%} of the cases. With SciPy's default simplex "
        f"and no restarts, Nelder-Mead takes {shown(result)}.",
    )


def shown(result):
    runs, met = result
    return f"{runs:.3g} ({met:.0%})"


def with_alpha_hidden(problem, *tables):
    """The planner learns from every number in a case's row, so `alpha` travels as text."""

    def model(params, case):
        return problem.model(params, {"alpha": float(case["alpha"].removeprefix("hidden "))})

    hidden = (cases.assign(alpha=[f"hidden {alpha}" for alpha in cases.alpha]) for cases in tables)
    return replace(problem, model=model), *hidden


def planner_row(name):
    problem, training, cases, budget = set_up(name)
    if name == "rosenbrock":
        problem, training, cases = with_alpha_hidden(problem, training, cases)
    lessons = PLANNER_RUNS_PER_PARAMETER * len(problem.box)
    planners = (None, backsolve.train(problem, training, runs=lessons))
    return name, *(shown(by_agent(problem, cases, agent, budget)) for agent in planners), lessons


def tabular_rows(name):
    problem, training, cases, budget = set_up(name)
    began = time.process_time()
    agent = backsolve.train(problem, training, method="tabular")
    seconds, cost = time.process_time() - began, agent.default_training_runs()
    tabular, simplex = (
        by_agent(problem, cases, agent, budget),
        by_nelder_mead(problem, cases, budget),
    )
    saved = simplex[0] - tabular[0]
    novice = backsolve.train(problem, training, runs=SHORT_TRAINING, method="tabular")

    def parts(agent, labels):
        crippled = (ablated(agent, problem, **ABLATIONS[label]) for label in labels)
        return [shown(by_agent(problem, cases[:ABLATION_CASES], a, budget)) for a in crippled]

    return {
        "tabular": (name, budget, shown(tabular), shown(simplex), simplex[0] / tabular[0]),
        "training": (
            name,
            f"{cost:,}",
            seconds,
            agent.states,
            cost / saved if saved > 0 else "never",
        ),
        "ablation": (name, *parts(agent, HEADERS["ablation"])),
        "short": (name, *parts(novice, HEADERS["short"])),
    }


HEADERS = {
    "tabular": ["Budget", "Tabular", "Nelder-Mead", "Times fewer"],
    "training": ["Training runs", "CPU seconds", "States", "Cases to break even"],
    "ablation": list(ABLATIONS),
    "short": ["Starts and policy", "Starts alone"],
}


def main(*, planner=True, tabular=True):
    if planner:
        header = ["Set-up", "Planner, untrained", "Planner, trained", "Its training runs"]
        publish("published-planner", table(header, map(planner_row, NAMES)))
    if tabular:
        results = [tabular_rows(name) for name in NAMES]
        for slot, header in HEADERS.items():
            publish(f"published-{slot}", table(["Set-up", *header], [r[slot] for r in results]))
        default_simplex()


if __name__ == "__main__":
    main(planner="--tabular" not in sys.argv, tabular="--planner" not in sys.argv)
