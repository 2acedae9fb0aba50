import pytest

import backsolve
from backsolve import InputError, Parameter, Problem


@pytest.mark.parametrize(
    ("returned", "complaint"),
    [
        ({"u": 1.0, "V": 2.0}, 'no output "v". It gave u, V'),
        ({"u": 1.0, "v": [1, 2]}, '"v" has length 2, but its measurement has length 1'),
        ({"u": 1.0, "v": "high"}, "\"v\" is 'high', not a number"),
        ((1.0, 2.0), "returned tuple, not a dict"),
        ({"u": 1.0, "v": 2.0}, "outputs never change: u, v"),
    ],
)
@pytest.mark.parametrize("count", [1, 50])
def test_a_miswired_model_is_named_within_a_few_runs(
    problem_of, cohort, returned, complaint, count
):
    calls = []

    def model(params, case):
        calls.append(params)
        return returned

    with pytest.raises(InputError, match=complaint):
        backsolve.fit(problem_of(model), cohort(count), budget=200)
    assert len(calls) <= 20


def test_a_model_that_always_raises_fails_every_case_at_little_cost(problem_of, cohort, capsys):
    fits = backsolve.fit(problem_of(lambda params, case: params["typo"]), cohort(50))
    assert set(fits.table.status) == {"failed"}
    assert fits.table.note.str.contains("KeyError: 'typo'").all()
    assert fits.table.runs.sum() <= 40
    assert "first 5 runs all failed: KeyError" in capsys.readouterr().err


@pytest.mark.parametrize("bad", [{}, {"u": float("nan"), "v": 0}, {"u": 1, "v": 1}])
def test_bad_rows_at_the_top_do_not_stop_the_good_ones(bowl, problem_of, cohort, bad):
    def model(params, case):
        return bad if int(case["case"][1:]) < 6 else bowl(params, case)

    table = backsolve.fit(problem_of(model), cohort(12), budget=25).table
    assert list(table.status == "met") == [False] * 6 + [True] * 6


def test_a_plateau_around_the_start_is_not_taken_for_miswiring():
    problem = Problem(lambda p, c: {"y": max(p["k"] - 9, 0)}, {"k": Parameter(0, 10)}, {"y": 0.05})
    assert backsolve.fit(problem, [{"y": 1}]).table.status[0] == "met"


@pytest.mark.parametrize("count", [1, 5])
def test_a_cheap_model_is_not_given_up_while_its_working_range_is_sought(
    bowl, problem_of, cohort, count
):
    calls = []

    def model(params, case):
        calls.append(params)
        return bowl(params, case) if len(calls) > 40 else {"u": float("nan"), "v": 0}

    table = backsolve.fit(problem_of(model), cohort(count)).table
    assert "failed" not in set(table.status)


def test_one_constant_output_is_noted(bowl, problem_of, cohort):
    problem = problem_of(lambda params, case: bowl(params, case) | {"v": 100})
    assert "whatever the parameters: v" in backsolve.fit(problem, cohort(1)).table.note[0]


def test_the_mended_model_may_use_the_same_folder(bowl, problem_of, cohort, tmp_path):
    with pytest.raises(InputError, match="never change"):
        backsolve.fit(problem_of(lambda p, c: {"u": 0, "v": 0}), cohort(2), out=tmp_path)
    backsolve.fit(problem_of(lambda p, c: 1 / 0), cohort(2), out=tmp_path)
    assert set(backsolve.fit(problem_of(bowl), cohort(2), out=tmp_path).table.status) == {"met"}


def test_training_stops_on_a_model_that_gives_none_of_the_outputs(problem_of):
    with pytest.raises(InputError, match='no output "u"'):
        backsolve.train(problem_of(lambda p, c: {"w": 1}), [{"c": 1}], runs=500)


def test_check_names_each_kind_of_fault():
    noise = iter(range(1000))

    def model(params, case):
        late = max(params["late"] - 0.9, 0)
        return {"y": params["live"] + late, "flat": 1, "shaky": next(noise) % 2}

    parameters = {name: Parameter(0, 1) for name in ("live", "late", "dead")}
    checkup = backsolve.check(
        Problem(model, parameters, dict.fromkeys(["y", "flat", "shaky", "absent"], 0.1))
    )
    assert checkup.dead_parameters == ["dead"]
    assert checkup.constant_outputs == ["flat"]
    assert checkup.missing_outputs == ["absent"]
    assert list(checkup.scatter) == ["shaky"]
    assert checkup.effects["live"] == {"y": pytest.approx(2.5)}
    assert "s per run" in str(checkup)


def test_check_finds_no_fault_in_a_sound_model_and_asks_for_the_context(bowl, problem_of, cohort):
    assert backsolve.check(problem_of(bowl), cohort(2)).faults() == []
    with pytest.raises(InputError, match=r"the model needs c\. Give a table"):
        backsolve.check(problem_of(bowl))
