from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import backsolve
from backsolve import InputError, Parameter, Problem, Tolerance, models
from backsolve.calibration.agents.tabular import Tabular
from backsolve.calibration.agents.tabular.moves import Moves
from backsolve.calibration.agents.tabular.starts import random_starts
from backsolve.calibration.cases import read_cohort
from backsolve.calibration.parameter import Box
from backsolve.calibration.run import run_model


def plane(params, case):
    return {"sum": params["a"] + params["b"] + case["load"], "gap": params["a"] - params["b"]}


PLANE = Problem(
    plane,
    {"a": Parameter(0, 10), "b": Parameter(0, 10), "idle": Parameter(0, 1)},
    {"sum": 0.1, "gap": 0.1},
    context=["load"],
)


def cases_of(problem, count, seed, inputs=lambda rng: {"load": rng.uniform(0, 5)}):
    rng = np.random.default_rng(seed)
    truths = rng.uniform(0.15, 0.85, (count, len(problem.box)))
    known = [inputs(rng) for _ in truths]
    return [k | problem.model(problem.box.named(t), k) for t, k in zip(truths, known, strict=True)]


def trained(problem, cases, runs):
    return backsolve.train(problem, cases, runs=runs, method="tabular")


@pytest.fixture(scope="module")
def agent():
    return trained(PLANE, [{"load": load} for load in range(6)], 2500)


def test_it_meets_new_cases_after_training_without_targets(agent):
    cases = cases_of(PLANE, 20, 1)
    table = backsolve.fit(PLANE, cases, agent=agent).table
    assert (table.status == "met").all()
    assert table.runs.mean() < 20
    true_a = np.array([(case["sum"] - case["load"] + case["gap"]) / 2 for case in cases])
    assert ((table.a_low <= true_a) & (true_a <= table.a_high)).mean() >= 0.9
    assert (table.a_high - table.a_low).median() == pytest.approx(2 * 1.645 * 0.1 / 2**0.5, rel=0.2)
    assert table.note.str.contains("not determined by these measurements: idle").all()


def test_the_policy_leads_home_where_random_actions_do_not(agent):
    def successes(**changes):
        rng, met = np.random.default_rng(0), 0
        for case in read_cohort(PLANE, cases_of(PLANE, 10, 2)).cases:
            search = agent.begin(case, "met", 100, rng)
            search = replace(search, starts=random_starts(3, rng), **changes)
            while (point := search.propose()) is not None:
                search.hear(run_model(PLANE, case, point))
            met += search.met
        return met

    assert successes() >= 9
    assert successes(values=lambda run: 0.0) <= 2


def test_targets_that_were_not_measured_are_left_out(agent):
    table = backsolve.fit(PLANE, [{"load": 1, "gap": 3}, {"load": 1, "sum": 9}], agent=agent).table
    assert list(table.status) == ["met", "met"]


def test_an_impossible_case_spends_its_budget_and_says_so(agent):
    row = backsolve.fit(PLANE, [{"load": 0, "sum": 30, "gap": 0}], agent=agent, budget=40).table
    assert (row.status[0], row.runs[0]) == ("budget", 40)
    assert row.sum_fit[0] > 19


def test_the_best_fit_is_found_to_within_a_step(agent):
    table = backsolve.fit(PLANE, cases_of(PLANE, 3, 3), agent=agent, goal="best").table
    assert table.worst_misfit.max() <= 0.3


def test_a_saved_agent_fits_alike(agent, tmp_path):
    agent.save(tmp_path / "plane.agent")
    cases, loaded = cases_of(PLANE, 4, 4), backsolve.load_agent(tmp_path / "plane.agent")
    first, second = (backsolve.fit(PLANE, cases, agent=each).table for each in (agent, loaded))
    assert first.equals(second)


@pytest.mark.parametrize("part", ["points", "outputs", "actions", "walks", "context", "measured"])
def test_a_log_whose_parts_disagree_is_refused(agent, part):
    state = agent.state()
    state["log"][part] = state["log"][part][1:]
    with pytest.raises(ValueError, match="do not fit"):
        Tabular(PLANE).restore(state, 1)


def test_an_untrained_agent_says_what_to_do():
    with pytest.raises(InputError, match="explore first"):
        backsolve.fit(PLANE, cases_of(PLANE, 1, 0), agent=Tabular(PLANE))


@pytest.mark.parametrize("runs", [1, 15, 700])
def test_training_keeps_to_its_runs_and_any_number_gives_an_agent(runs):
    calls = []
    counted = replace(PLANE, model=lambda params, case: calls.append(1) or plane(params, case))
    agent = trained(counted, [{"load": 1}], runs)
    assert 0.85 * runs <= len(calls) <= runs
    assert backsolve.fit(PLANE, cases_of(PLANE, 1, 0), agent=agent, budget=30).table.runs[0] <= 30


def test_it_solves_the_rosenbrock_family():
    problem = models.rosenbrock()
    agent = trained(problem, models.synthetic_cases(problem, 50, rng=1), None)
    table = backsolve.fit(problem, models.synthetic_cases(problem, 30, rng=2), agent=agent).table
    assert (table.status == "met").mean() >= 0.9


def test_curves_angles_shares_and_a_region_that_fails():
    def decay(params, case):
        if params["rate"] > 4.5:
            raise OverflowError("too fast")
        return {"level": 10 * np.exp(-params["rate"] * case["t"]), "phase": params["shift"] % 360}

    problem = Problem(
        decay,
        {"rate": Parameter(0.1, 5, log=True), "shift": Parameter(-100, 100)},
        {"level": "2% + 0.05", "phase": Tolerance(3, period=360)},
    )
    cases = cases_of(problem, 16, 5, lambda rng: {"t": np.linspace(0, 2, rng.integers(3, 12))})
    agent = trained(problem, cases[:8], 1500)
    table = backsolve.fit(problem, cases[8:], agent=agent, goal="met").table
    assert (table.status == "met").all()


@given(st.floats(0, 1), st.floats(0, 1))
def test_an_action_moves_one_parameter_by_its_steps(u, v):
    box = Box({"speed": Parameter(500, 5000, log=True, step=5), "share": Parameter(0, 1)})
    here = box.values([u, v])
    reached = box.values(Moves.of(box).destinations(np.array([u, v])))
    multiples = np.array([1, -1, 10, -10, 100, -100])
    assert reached[:6, 0] == pytest.approx(np.clip(here[0] + 5 * multiples, 500, 5000))
    assert reached[6:, 1] == pytest.approx(np.clip(here[1] + 0.003 * multiples, 0, 1))
    assert (reached[:6, 1] == here[1]).all()
    assert (reached[6:, 0] == here[0]).all()
