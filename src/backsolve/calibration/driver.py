"""The one loop that spends model runs."""

import numpy as np

from backsolve.calibration.agents.base import Agent, Goal
from backsolve.calibration.case import Case
from backsolve.calibration.problem import Problem
from backsolve.calibration.results import CaseFit, Status
from backsolve.calibration.run import Run, run_model


def fit_case(
    problem: Problem,
    agent: Agent,
    case: Case,
    *,
    goal: Goal,
    budget: int,
    rng: np.random.Generator,
) -> CaseFit:
    if case.lacking:
        return CaseFit(case, "incomplete")
    episode = agent.begin(case, goal, budget, rng)
    runs: list[Run] = []
    while len(runs) < budget and (point := episode.propose()) is not None:
        runs.append(run := run_model(problem, case, point))
        episode.hear(run)
        if goal == "met" and not run.failure and case.is_met_by(run.outputs):
            break
    finding = episode.conclude()
    status: Status = "budget" if len(runs) == budget else "closest"
    if finding is None:
        status = "failed"
    elif case.is_met_by(finding.best.outputs):
        status = "met"
    return CaseFit(case, status, len(runs), finding, tuple(run for run in runs if run.failure))
