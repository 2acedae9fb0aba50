"""What the planner carries from case to case, and what it must not."""

from collections import deque
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import backsolve
from backsolve import Parameter, Problem, Tolerance

HOURS = np.array([0.2, 1, 3, 8, 20])
NAMES = [f"level_{number}" for number in range(len(HOURS))]


def two_phases(params, case):
    """The assay's gain differs between cases. It is given as text, which no agent reads."""
    fast = params["fast_share"] * np.exp(-params["fast"] * HOURS)
    slow = (1 - params["fast_share"]) * np.exp(-params["slow"] * HOURS)
    levels = float(case["gain"][1:]) * case["dose"] / params["volume"] * (fast + slow)
    return dict(zip(NAMES, levels, strict=True))


DRUG = Problem(
    two_phases,
    {
        "volume": Parameter(5, 50),
        "fast": Parameter(0.4, 4, log=True),
        "slow": Parameter(0.02, 0.2, log=True),
        "fast_share": Parameter(0.2, 0.8),
    },
    dict.fromkeys(NAMES, "3%"),
    context=["dose"],
)


def patients(count, seed=0, allowed=lambda params: True):
    rng, rows = np.random.default_rng(seed), []
    while len(rows) < count:
        truth = DRUG.box.named(rng.uniform(0.1, 0.9, 4))
        case = {"dose": rng.uniform(50, 150), "gain": f"x{rng.uniform(0.9, 1.1)}"}
        rows += [case | two_phases(truth, case)] * allowed(truth)
    return rows


def fit_side_by_side(problem, cases, workers):
    with backsolve.ask_and_tell(problem, cases) as job:
        out = deque()
        while True:
            while len(out) < workers and (request := job.ask()):
                out.append(request)
            if not out:
                return job.fits.table
            request = out.popleft()
            job.tell(request, problem.model(request.parameters, request.inputs))


@pytest.fixture(scope="module")
def cohort():
    return backsolve.fit(DRUG, patients(30))


def test_later_cases_take_fewer_runs_than_a_jacobian_would(cohort):
    table = cohort.table
    assert (table.status == "met").all()
    assert table.runs[0] > 5
    assert table.runs[15:].mean() <= 2.5


def test_the_same_seed_gives_the_same_table(cohort):
    pd.testing.assert_frame_equal(backsolve.fit(DRUG, patients(10)).table, cohort.table[:10])


def test_a_saved_agent_fits_as_the_one_in_memory_does(cohort, tmp_path):
    cohort.agent.save(tmp_path / "drug.agent")
    loaded, cases = backsolve.load_agent(tmp_path / "drug.agent"), patients(5, seed=1)
    table = backsolve.fit(DRUG, cases, agent=loaded).table
    pd.testing.assert_frame_equal(table, backsolve.fit(DRUG, cases, agent=cohort.agent).table)
    assert table.runs.mean() <= 2.5


@pytest.mark.parametrize("with_targets", [True, False])
def test_training_spares_even_the_first_case(with_targets):
    examples = pd.DataFrame(patients(10, seed=2))
    agent = backsolve.train(
        DRUG, examples if with_targets else examples[["dose", "gain"]], runs=100
    )
    table = backsolve.fit(DRUG, patients(8), agent=agent).table
    assert (table.status == "met").all()
    assert table.runs.max() <= 4


def test_an_agent_that_learned_another_model_still_meets_every_case(cohort):
    def mirrored(params, case):
        return two_phases(params | {"volume": 55 - params["volume"]}, case)

    table = backsolve.fit(replace(DRUG, model=mirrored), patients(6, 3), agent=cohort.agent).table
    assert (table.status == "met").all()
    assert table.runs.mean() <= 20


def test_cases_in_parallel_share_their_first_probes():
    table = fit_side_by_side(DRUG, patients(16), workers=16)
    assert (table.status == "met").all()
    assert table.runs.mean() < 6  # Alone, a case needs five runs before its first step.


def test_one_run_in_five_failing_by_chance_loses_no_case():
    rng = np.random.default_rng(0)

    def flaky(params, case):
        if rng.random() < 0.2:
            raise OSError("node lost")
        return two_phases(params, case)

    fits = backsolve.fit(replace(DRUG, model=flaky), patients(20))
    assert len(fits.failures) >= 8
    assert (fits.table.status == "met").all()


def test_a_region_where_the_model_fails_is_soon_avoided():
    def is_stable(params):
        return params["fast"] * params["volume"] < 30

    def stiff(params, case):
        return two_phases(params, case) if is_stable(params) else dict.fromkeys(NAMES, np.nan)

    fits = backsolve.fit(replace(DRUG, model=stiff), patients(20, allowed=is_stable))
    assert (fits.table.status == "met").all()
    assert len(fits.failures) > 5
    later = backsolve.fit(fits.problem, patients(10, 1, is_stable), agent=fits.agent)
    assert len(later.failures) <= 3


def test_a_noisy_model_is_met_in_a_few_runs():
    rng = np.random.default_rng(0)

    def sampled(params, case):
        return {k: v * rng.normal(1, 0.01) for k, v in two_phases(params, case).items()}

    table = backsolve.fit(replace(DRUG, model=sampled), patients(20)).table
    assert (table.status == "met").all()
    assert table.runs.median() <= 4


def test_a_model_with_jumps_is_met_in_a_few_runs():
    def batches(params, case):
        count = np.ceil(case["order"] / params["batch"])
        return {"hours": count * params["cycle"], "rate": params["batch"] / params["cycle"]}

    parameters = {"batch": Parameter(5, 30), "cycle": Parameter(0.5, 4)}
    problem = Problem(batches, parameters, {"hours": "3%", "rate": "3%"}, context=["order"])
    rng = np.random.default_rng(0)
    orders = [{"order": order} for order in rng.uniform(80, 200, 20)]
    cases = [row | batches(problem.box.named(rng.uniform(0.1, 0.9, 2)), row) for row in orders]
    table = backsolve.fit(problem, cases).table
    assert (table.status == "met").all()
    assert table.runs.median() <= 4


def test_angles_are_learned_across_their_seam():
    problem = Problem(
        lambda params, case: {"heading": (150 + 40 * params["rudder"]) % 360 - 180},
        {"rudder": Parameter(3, 8)},
        {"heading": Tolerance(2, period=360)},
    )
    headings = [175, -170, 120, -179, -100, 179, 150, -130]
    table = backsolve.fit(problem, [{"heading": heading} for heading in headings]).table
    expected = (np.array(headings) % 360 + 30) / 40
    np.testing.assert_allclose(table.rudder, expected, atol=2 / 40)
    assert table.runs[4:].mean() <= 2


@pytest.mark.parametrize("goal", ["met", "best"])
def test_what_is_left_open_settles_near_the_start_whatever_came_before(goal):
    problem = Problem(
        lambda p, case: {"area": p["a"] * p["b"], "sum": p["a"] + p["c"]},
        {
            "a": Parameter(0.5, 5, start=2),
            "b": Parameter(0.5, 5, start=1),
            "c": Parameter(0, 10, start=3),
        },
        {"area": "2%", "sum": 0.1},
    )
    for total in (1.5, 13):
        earlier = [{"area": area, "sum": total} for area in (3, 4.5, 3.5, 5, 4)]
        last = backsolve.fit(problem, [*earlier, {"area": 4}], goal=goal).table.iloc[-1]
        # Both factors grow by the same share.
        np.testing.assert_allclose([last.a, last.b, last.c], [8**0.5, 2**0.5, 3], rtol=0.1)
        assert "not determined by these measurements: a, b, c" in last.note


@pytest.mark.parametrize("shift", [-2, 2])
def test_of_two_equal_optima_the_nearer_to_the_start_is_reported(shift):
    problem = Problem(
        lambda params, case: {"y": (params["x"] - case["shift"]) ** 2},
        {"x": Parameter(-3, 3, start=0.8)},
        {"y": 0.05},
        context=["shift"],
    )
    earlier = [{"shift": shift + 0.1 * n, "y": 5 + n} for n in range(4)]
    table = backsolve.fit(problem, [*earlier, {"shift": 0, "y": 4}], goal="best").table
    assert table.x.iloc[-1] == pytest.approx(2, abs=1e-4)


def test_memory_stops_growing():
    problem = Problem(
        lambda params, case: {"y": params["x"] ** 2 + float(case["bias"][1:])},
        {"x": Parameter(1, 2)},
        {"y": 0.05},
    )
    rng = np.random.default_rng(0)
    cases = [{"y": rng.uniform(1.5, 3.5), "bias": f"b{rng.normal(0, 0.15)}"} for _ in range(250)]
    table, agent = (fits := backsolve.fit(problem, cases)).table, fits.agent
    assert len(agent.state()["places"]) <= 350 < table.runs.sum()
    assert table.runs[-50:].max() <= 2


def test_runs_that_were_foreseen_are_not_kept():
    problem = Problem(lambda p, case: {"y": p["x"] ** 2}, {"x": Parameter(1, 2)}, {"y": 0.05})
    fits = backsolve.fit(problem, [{"y": y} for y in np.linspace(1, 4, 60)])
    assert len(fits.agent.state()["places"]) < 20
    assert fits.table.runs[10:].mean() < 1.1


def test_a_blank_in_the_first_row_does_not_hide_a_column():
    problem = Problem(
        lambda params, case: {"y": params["x"] + np.nan_to_num(case["load"] or 0)},
        {"x": Parameter(0, 10)},
        {"y": 0.1},
    )
    loads = [np.nan, *np.random.default_rng(0).uniform(-3, 3, 15)]
    table = backsolve.fit(problem, pd.DataFrame({"load": loads, "y": 5})).table
    assert table.runs[-5:].max() == 1
