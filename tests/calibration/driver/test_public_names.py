"""What outside scripts rely on, written as they would write it."""

import json
import os
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import backsolve
from backsolve import InputError, Parameter, Problem

LINE = {"k": Parameter(0, 10)}


def drug(params, case):
    start = 300 / (params["volume"] * case["weight"] / 70)
    return {"peak": start * params["rate"] / (params["rate"] + 0.5), "auc": 10 * start}


@pytest.fixture
def problem():
    return backsolve.Problem(
        drug,
        parameters={"rate": Parameter(0.2, 5, log=True), "volume": Parameter(10, 150)},
        tolerances={"peak": 0.03, "auc": "5%"},
        context=["weight"],
    )


@pytest.fixture
def cases():
    truths = [({"rate": 1, "volume": 40}, 60), ({"rate": 2.5, "volume": 90}, 85)]
    return [{"weight": weight, **drug(truth, {"weight": weight})} for truth, weight in truths]


def test_a_problem_keeps_what_it_was_given(problem):
    assert (problem.model, problem.context) == (drug, ["weight"])
    assert problem.tolerances == {"peak": 0.03, "auc": "5%"}
    rate = problem.parameters["rate"]
    assert (rate.lower, rate.upper, rate.log) == (0.2, 5, True)
    assert [rate.start, rate.step, rate.fixed, rate.prior] == [None] * 4


@pytest.mark.parametrize("name", ["case", "runs", "misfit", "k_low", "y_fit"])
def test_names_that_would_collide_are_refused(name):
    with pytest.raises(InputError, match=f'"{name}" would name two columns'):
        Problem(drug, LINE | {name: Parameter(0, 1)}, {"y": 1})


def test_the_table_holds_a_real_run_and_its_misfits(problem, cases):
    defaults = {"agent": None, "goal": None, "budget": None, "executor": None, "timeout": None}
    fits = backsolve.fit(problem, cases, workers=1, out=None, rng=0, **defaults)
    assert fits.table.case.tolist() == ["1", "2"]
    assert fits.summary()["settings"]["budget"] >= fits.table.runs.max()
    for row, case in zip(fits.table.to_dict("records"), cases, strict=True):
        real = drug(row, case)
        misfits = np.abs(
            [(real["peak"] - case["peak"]) / 0.03, (real["auc"] / case["auc"] - 1) / 0.05]
        )
        assert (row["status"], row["peak_fit"], row["auc_fit"]) == ("met", *real.values())
        assert row["misfit"] == pytest.approx(np.sqrt(np.mean(misfits**2)))
        assert row["worst_misfit"] == pytest.approx(misfits.max())
        assert row["rate_low"] <= row["rate"] <= row["rate_high"]
    with pytest.raises(TypeError):
        backsolve.fit(problem, cases, None)


def test_the_goal_met_stops_at_the_first_run_inside_and_best_goes_on(problem, cases):
    inside = []

    def model(params, case):
        assert os.getpid() == caller
        real = drug(params, case)
        peak, auc = real["peak"] - cases[0]["peak"], real["auc"] / cases[0]["auc"] - 1
        inside.append(abs(peak) <= 0.03 and abs(auc) <= 0.05)
        return real

    caller = os.getpid()
    [runs] = backsolve.fit(replace(problem, model=model), cases[:1]).table.runs
    assert inside == [False] * (runs - 1) + [True]
    best = backsolve.fit(problem, cases, goal="best").table
    assert best.misfit.max() < 0.1


def test_the_largest_misfit_is_minimised_before_a_case_is_called_closest():
    wide = {"k": Parameter(0, 20)}
    problem = Problem(lambda p, c: dict.fromkeys("abcd", p["k"]), wide, dict.fromkeys("abcd", 1))
    cases = [{"a": 4, "b": 4, "c": 4, "d": far} for far in (5.8, 8)]
    table = backsolve.fit(problem, cases).table
    assert table.status.tolist() == ["met", "closest"]
    assert table.k[1] == pytest.approx(5, abs=0.05)


def test_tolerances_may_be_shares_sums_or_periodic():
    def fitted(tolerance, measured):
        held = {"k": Parameter(0, 360, start=359)}
        problem = Problem(lambda p, c: {"y": p["k"]}, held, {"y": tolerance})
        return backsolve.fit(problem, [{"y": measured}], budget=1).table.worst_misfit[0]

    assert fitted("10% + 0.2", 300) == pytest.approx(59 / 30.2)
    assert fitted("10%", -300) == pytest.approx(659 / 30)
    assert fitted(backsolve.Tolerance(4, period=360), 1) == pytest.approx(0.5)
    with pytest.raises(InputError, match="5% is nothing at 0"):
        fitted("5%", 0)
    with pytest.raises(InputError, match="the period -1"):
        fitted(backsolve.Tolerance(4, period=-1), 1)


def test_noise_sets_weights_and_intervals():
    def fitted(**options):
        problem = Problem(
            lambda p, c: dict.fromkeys("ab", p["k"]), LINE, {"a": 2, "b": 2}, **options
        )
        row = backsolve.fit(problem, [{"a": 4, "b": 5, "bar": 0.1}], goal="best").table.iloc[0]
        return row.k, (row.k_high - row.k_low) / 3.29

    assert fitted() == pytest.approx((4.5, 2 / 2**0.5), rel=0.1)
    assert fitted(noise={"a": 0.2, "b": "bar"})[0] == pytest.approx(4.8, abs=0.02)
    assert fitted(noise={"a": 1, "b": 1})[1] == pytest.approx(1 / 2**0.5, rel=0.1)
    with pytest.raises(InputError, match="Give it per output"):
        fitted(noise="estimate")


@pytest.mark.parametrize("header", ["case", "who"])
def test_names_stay_text_and_other_columns_reach_the_model(tmp_path, header):
    seen = {}

    def model(params, case):
        seen[case["mesh"]] = dict(case)
        return {"y": params["k"], "z": 1 + params["k"]}

    (file := tmp_path / "cases.csv").write_text(f"{header},mesh,n,y,z\n007,a.vtk,3,2,\nNA,b,4,,5\n")
    problem = Problem(model, LINE, {"y": 0.1, "z": 0.1})
    table = backsolve.fit(problem, file, id=None if header == "case" else header).table
    assert table.case.tolist() == ["007", "NA"]
    assert table.k.tolist() == pytest.approx([2, 4], abs=0.1)
    assert seen["a.vtk"] == {header: "007", "mesh": "a.vtk", "n": 3}


def test_a_long_table_gives_curves_of_any_length_with_a_warm_up(tmp_path):
    lengths = set()

    def model(params, case):
        lengths.add((len(case["hour"]), len(case["rain"])))
        return {"flow": params["k"] * np.cumsum(case["rain"])}

    rows = [("a", 0, 1, None), ("a", 1, 1, 4.1), ("a", 2, 1, 5.9), ("a", 3, 0, 6.0)]
    rows += [("b", 0, 2, 6.1), ("b", 5, 1, 8.9), ("b", 7, 0, 9.0)]
    file = tmp_path / "long.csv"
    pd.DataFrame(rows, columns=["case", "hour", "rain", "flow"]).to_csv(file, index=False)
    fits = backsolve.fit(Problem(model, LINE, {"flow": 0.09}, time="hour", series=["rain"]), file)
    assert lengths == {(4, 4), (3, 3)}
    assert fits.summary()["settings"]["goal"] == "best"
    assert fits.table.status.tolist() == ["met", "met"]  # Though single points miss by 0.1.
    assert fits.table.k.tolist() == pytest.approx([43.9 / 22, 65.9 / 22], abs=0.002)
    assert fits.curves.flow_fit[:4].tolist() == pytest.approx([2, 4, 6, 6], abs=0.03)


@pytest.mark.parametrize("open_one", [{"start": 2}, {"prior": (2, 3)}])
def test_earlier_cases_do_not_decide_what_is_left_open(open_one):
    parameters = {"a": Parameter(0, 10), "b": Parameter(0, 10, **open_one)}
    problem = Problem(lambda p, c: {"u": p["a"], "v": p["b"]}, parameters, {"u": 0.1, "v": 0.1})
    earlier = [{"u": u, "v": 9} for u in (3, 4, 6, 7)]
    last = backsolve.fit(problem, [*earlier, {"u": 5.5}]).table.iloc[-1]
    assert last.b == pytest.approx(2, abs=0.5)
    assert "not determined by these measurements: b" in last.note


def test_an_agent_is_trained_saved_and_named_in_the_summary(problem, cases, tmp_path, capsys):
    backsolve.train(problem, cases, runs=None, method="planner", rng=0).save(tmp_path / "d.agent")
    assert "Trained on" in capsys.readouterr().err
    records = []
    for agent in (backsolve.load_agent(tmp_path / "d.agent"), tmp_path / "d.agent"):
        backsolve.fit(problem, pd.DataFrame(cases), agent=agent, out=tmp_path / "out")
        records.append(json.loads((tmp_path / "out" / "summary.json").read_text())["settings"])
    assert [record["agent"]["file"] for record in records] == [None, "d.agent"]
    assert len(records[0]["model_hash"]) == len(records[0]["agent"]["sha256"]) == 64
