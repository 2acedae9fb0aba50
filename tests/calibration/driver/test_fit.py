import json
import math

import numpy as np
import pandas as pd
import pytest

import backsolve
from backsolve import InputError, Parameter, Problem
from backsolve.calibration.agents.storage import to_bytes


def test_each_status_arises_and_rows_keep_their_order(bowl, problem_of, cohort):
    def model(params, case):
        if case["case"] == "broken":
            raise OSError("no mesh")
        return bowl(params, case)

    [good] = cohort(1)
    cases = [
        good | {"case": "broken"},
        {"case": "unreachable", "c": 1, "u": 20, "v": 4},
        {"case": "no context", "u": 2, "v": 1},
        {"case": "no target", "c": 1},
        good,
    ]
    table = backsolve.fit(problem_of(model), cases).table
    assert list(table.case) == [case["case"] for case in cases]
    assert list(table.status) == ["failed", "closest", "incomplete", "incomplete", "met"]
    assert "OSError: no mesh (test_fit.py, line" in table.note[0]
    assert list(table.runs[2:4]) == [0, 0]


def test_a_spent_budget_reports_the_best_real_run_in_the_users_units(bowl, problem_of, cohort):
    seen = []

    def model(params, case):
        seen.append(params | bowl(params, case))
        return seen[-1]

    [case] = cohort(1)
    row = backsolve.fit(problem_of(model), [case], budget=2).table.iloc[0]
    best = min(seen, key=lambda run: math.hypot(run["u"] - case["u"], run["v"] - case["v"]))
    assert (row.status, row.runs, len(seen)) == ("budget", 2, 2)
    assert {"a": row.a, "b": row.b, "u": row.u_fit, "v": row.v_fit} == best


@pytest.mark.parametrize("fault", [ZeroDivisionError("a"), SystemExit(3), math.nan, 1j, None])
def test_the_fit_steps_away_from_where_the_model_fails(bowl, problem_of, fault):
    def model(params, case):
        if params["a"] < 1.6:
            return bowl(params, case)
        if isinstance(fault, BaseException):
            raise fault
        return {"u": fault, "v": 0}

    fits = backsolve.fit(problem_of(model), [{"c": 1, **bowl({"a": 1, "b": 1}, {"c": 1})}])
    assert list(fits.table.status) == ["met"]
    assert len(fits.failures) > 0
    assert (fits.failures.a >= 1.6).all()
    assert fits.failures.note.str.contains("ZeroDivisionError|SystemExit|NaN").all()


def test_a_parameter_leaves_a_start_on_a_bound_and_an_optimum_on_one_is_flagged():
    problem = Problem(lambda p, c: {"y": p["k"]}, {"k": Parameter(0, 5, start=0)}, {"y": 0.01})
    table = backsolve.fit(problem, [{"y": 2}, {"y": 7}]).table
    assert table.k.tolist() == pytest.approx([2, 5], abs=0.01)
    assert ["on a bound: k" in note for note in table.note] == [False, True]


def test_a_tiny_start_and_scales_far_apart_are_no_obstacle():
    def model(params, case):
        return {"y": 2 * params["k"], "z": params["small"] * 1e12, "w": params["large"] / 1e9}

    parameters = {
        "k": Parameter(0, 10, start=1e-9),
        "small": Parameter(1e-13, 1e-11),
        "large": Parameter(1e8, 1e10),
    }
    problem = Problem(model, parameters, dict.fromkeys("yzw", 0.001))
    row = backsolve.fit(problem, [{"y": 6, "z": 1, "w": 1}]).table.iloc[0]
    assert row.status == "met"
    assert [row.k / 3, row.small * 1e12, row.large / 1e9] == pytest.approx([1, 1, 1], abs=0.002)


def test_a_parameter_whose_target_is_not_measured_gets_a_wide_interval():
    parameters = {"a": Parameter(0, 1), "b": Parameter(0, 1)}
    problem = Problem(lambda p, c: {"u": p["a"], "v": p["b"]}, parameters, {"u": 0.01, "v": 0.01})
    table = backsolve.fit(problem, [{"u": 0.3, "v": 0.8}, {"u": 0.7, "v": None}]).table
    assert list(table.status) == ["met", "met"]
    assert list(table.b_high - table.b_low > 0.5) == [False, True]
    assert "not determined by these measurements: b" in table.note[1]


def test_a_case_unlike_the_training_is_met_and_the_agent_given_is_unchanged(
    bowl, problem_of, cohort
):
    def model(params, case):
        outputs = bowl(params, case)
        return outputs | {"v": 3 - outputs["v"]} if case.get("odd") else outputs

    problem = problem_of(model)
    agent = backsolve.train(problem, cohort(5), runs=40)
    before = to_bytes(agent)
    odd = {"c": 1.5, "odd": True}
    fits = backsolve.fit(problem, [odd | model({"a": 1, "b": 1.5}, odd)], agent=agent)
    assert fits.table.status[0] == "met"
    assert fits.table.runs[0] <= 25
    assert to_bytes(agent) == before != to_bytes(fits.agent)


def test_a_model_that_overwrites_its_inputs_changes_no_later_run(tmp_path):
    def model(params, case):
        case["t"] *= params["k"]
        return {"y": case["t"]}

    problem = Problem(model, {"k": Parameter(1, 5)}, {"y": 0.01}, time="t")
    times = np.array([1.0, 2, 3])
    backsolve.fit(problem, [{"t": times, "y": 2 * times}], out=tmp_path)
    curves = pd.read_csv(tmp_path / "curves.csv")
    assert curves.t.tolist() == [1, 2, 3]
    assert curves.y_fit.tolist() == pytest.approx([2, 4, 6], abs=0.02)


def test_the_summary_says_where_the_result_came_from(counted, problem_of, cohort, tmp_path):
    pd.DataFrame(cohort(3)).rename(columns={"case": "who"}).to_csv(tmp_path / "a.csv", index=False)
    backsolve.fit(problem_of(counted), tmp_path / "a.csv", id="who", out=tmp_path, rng=7)
    summary = json.loads((tmp_path / "summary.json").read_text())
    assert pd.read_csv(tmp_path / "fits.csv").case.tolist() == ["k0", "k1", "k2"]
    assert (summary["statuses"]["met"], summary["runs"]) == (3, len(counted.calls))
    assert (summary["seed"], summary["settings"]["goal"]) == (7, "met")
    assert summary["versions"]["backsolve"] == backsolve.__version__
    assert (summary["input"]["file"], len(summary["input"]["sha256"])) == ("a.csv", 64)


@pytest.mark.parametrize(
    "option",
    [
        {"goal": "good"},
        {"budget": 0},
        {"budget": 2.5},
        {"workers": -1},
        {"timeout": 0},
        {"rng": "one"},
        {"agent": 3},
        {"executor": "tcp://127.0.0.1:1"},
    ],
)
def test_a_bad_option_is_named(bowl, problem_of, cohort, option):
    with pytest.raises(InputError, match=f"^{next(iter(option))}: got"):
        backsolve.fit(problem_of(bowl), cohort(1), **option)


def test_a_bad_parameter_is_named(bowl):
    with pytest.raises(InputError, match=r'parameter "rate": the lower bound 5 is above .* 1'):
        Problem(bowl, {"rate": Parameter(5, 1)}, {"u": 1})


def test_a_fit_says_why_it_resumes_nothing(bowl, problem_of, cohort, tmp_path, capsys):
    problem, cases = problem_of(bowl), cohort(2)
    backsolve.fit(problem, cases, out=tmp_path)
    assert "afresh" not in capsys.readouterr().err
    backsolve.fit(problem, [{**case, "site": "north"} for case in cases], out=tmp_path)
    assert "all are fitted afresh" in capsys.readouterr().err


def test_what_a_model_writes_into_its_case_reaches_no_later_run():
    def model(params, case):
        case["doses"].append(1)
        case["tank"]["levels"][0] += 1
        case["log"]["flow"] *= 2
        extra = len(case["doses"]) + case["tank"]["levels"][0] + case["log"]["flow"].sum()
        return {"y": params["k"] + extra}

    log = pd.DataFrame({"flow": [1.0]})
    case = {"y": 7, "doses": [], "tank": {"levels": np.zeros(1)}, "log": log}
    problem = backsolve.Problem(model, {"k": backsolve.Parameter(0, 10)}, {"y": 0.01})
    assert backsolve.fit(problem, [case]).table.k[0] == pytest.approx(3, abs=0.01)
    assert (case["doses"], case["tank"]["levels"][0], log.flow[0]) == ([], 0, 1)


def test_error_bars_given_in_place_of_their_column_are_refused():
    with pytest.raises(backsolve.InputError, match="name of a column"):
        backsolve.Problem(None, {"k": backsolve.Parameter(0, 1)}, {"y": 1}, noise={"y": [1, 2]})
