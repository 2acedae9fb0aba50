"""The calibration verbs."""

from copy import deepcopy

import numpy as np

from backsolve.arrays import Seed
from backsolve.calibration.agents.base import Agent, Goal
from backsolve.calibration.cases import CaseSource, read_cohort
from backsolve.calibration.driver import fit_case
from backsolve.calibration.problem import Problem
from backsolve.calibration.results import Fits


def fit(
    problem: Problem,
    cases: CaseSource,
    *,
    agent: Agent | None = None,
    goal: Goal | None = None,
    budget: int | None = None,
    rng: Seed = 0,
) -> Fits:
    """Fit the model to each case, learning from case to case."""
    from backsolve.calibration.agents.planner import Planner

    cohort = read_cohort(problem, cases)
    agent = Planner(problem) if agent is None else deepcopy(agent)
    has_curves = any(t.is_curve for case in cohort.cases for t in case.targets.values())
    goal = goal or ("best" if has_curves else "met")
    budget = budget or agent.default_budget(goal)
    generator = np.random.default_rng(rng)
    fitted = [
        fit_case(problem, agent, case, goal=goal, budget=budget, rng=generator)
        for case in cohort.cases
    ]
    return Fits(problem, cohort, fitted, agent, {"goal": goal, "budget": budget})
