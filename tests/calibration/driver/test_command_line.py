import pytest

import backsolve

MODELS = """
from backsolve import Parameter, Problem

def noisy(params, case):
    print("iteration 1")
    return {"peak": params["k"]}

def build(model):
    return Problem(model, {"k": Parameter(0, 20)}, {"peak": 0.1})

def stop(params, case):
    raise KeyboardInterrupt

chatty, broken, stopped = build(noisy), build(lambda params, case: 1 / 0), build(stop)
"""


@pytest.fixture(autouse=True)
def models(examples):
    (examples / "mine.py").write_text(MODELS)
    (examples / "typo.py").write_text("import math\nmath.sqroot(2)\n")


def test_fit_writes_to_a_default_folder_and_resumes_from_it(cli, examples):
    first = cli("fit", "drug.toml", "drug.csv")
    assert (first.code, first.out[:12]) == (0, "drug: 8 met;")
    assert (examples / "drug.backsolve" / "fits.csv").exists()
    again = cli("fit", "drug.toml", "drug.csv", "--json")
    assert again.json()["runs_from_journal"] == again.json()["runs"] > 0
    assert "8 cases are done" in again.err


def test_what_the_model_prints_stays_out_of_the_json(cli):
    printed = cli("fit", "mine.py:chatty", "drug.csv", "--json", "--workers", 2)
    assert printed.json()["statuses"]["met"] == 8
    assert "iteration 1" in printed.err


def test_a_trained_agent_is_saved_and_saves_runs(cli):
    assert cli("train", "drug.toml", "drug.csv", "--out", "d.agent", "--runs", 60).code == 0
    cold = cli("fit", "drug.toml", "drug.csv", "--json").json()
    warm = cli("fit", "drug.toml", "drug.csv", "--json", "--agent", "d.agent", "--out", "w").json()
    assert warm["runs"] < cold["runs"]


def test_a_built_in_is_trained_and_checked_without_a_table(cli):
    trained = cli("train", "rosenbrock", "--out", "r.agent", "--runs", 20, "--json")
    assert 0 < trained.json()["runs"] <= 20
    assert backsolve.load_agent("r.agent").method == "planner"
    assert "Nothing is wrong" in cli("check", "rosenbrock").out


@pytest.mark.parametrize(
    ("arguments", "code", "words"),
    [
        ("fit drug.toml absent.csv", 2, "absent.csv: no such file"),
        ("fit absent.toml drug.csv", 2, "absent.toml: no such file"),
        ("fit absent.py:problem drug.csv", 2, "absent.py: No such file"),
        ("fit circulaton drug.csv", 2, 'no problem called "circulaton"'),
        ("fit drug.py drug.csv", 2, "Write drug.py:problem"),
        ("fit drug.py:simulate drug.csv", 2, "is a function, not a Problem"),
        ("fit typo.py:problem drug.csv", 2, "typo.py, line 2: AttributeError"),
        ("fit rosenbrock drug.csv", 2, "no target column"),
        ("fit drug.toml drug.csv --out drug.csv", 2, "cannot be used"),
        ("train drug.toml drug.csv --out a.agent --method guess", 2, "planner or tabular"),
        ("train drug.toml drug.csv --out drug.csv", 2, "is not an agent"),
        ("fit mine.py:broken drug.csv", 1, "ZeroDivisionError"),
        ("train mine.py:broken --out a.agent", 1, "ZeroDivisionError"),
        ("check mine.py:broken", 1, "ZeroDivisionError"),
        ("fit mine.py:stopped drug.csv", 130, "same command again"),
    ],
)
def test_exit_codes_come_with_the_cause(cli, arguments, code, words):
    printed = cli(*arguments.split())
    assert printed.code == code
    assert words in printed.err + printed.out
    assert "Traceback" not in printed.err
