import subprocess
import sys
from importlib import import_module

import pytest

import backsolve
from backsolve.calibration.records.fingerprint import problem_fingerprint
from backsolve.calibration.simulators.source_hash import source_hash

SOURCE = """
import functools, tempfile
import numpy as np
import backsolve
import {helper}

GAIN = 2
SETTINGS = {{"g": 9.8}}
TABLE = {{"offset": 0.5}}
GRID = np.linspace(0, 1, 5)
SCRATCH = tempfile.mktemp()
calls, tally, total = [], {{"n": 0}}, 0

def shape(x, power=2):
    return x ** power

class Damping:
    def __init__(self, rate):
        self.rate, self.uses = rate, 0
    def __call__(self, x):
        self.uses += 1
        return x / self.rate

def make(scale, damp):
    def model(params, case, extra):
        global total
        calls.append(SCRATCH)
        tally["n"] += 1
        total += 1
        SETTINGS.update(params)
        y = GAIN * shape(params["k"]) + TABLE["offset"] + GRID.sum() + {helper}.lift(1)
        return {{"y": damp(scale * y) + extra}}
    return model

def unrelated():
    return "one"

model = functools.partial(make(3, Damping(4)), extra=6)
problem = backsolve.Problem(model, {{"k": backsolve.Parameter(0, 1)}}, {{"y": 0.1}})
"""


@pytest.fixture
def load(tmp_path):
    helper = f"helper_{tmp_path.name}"

    def write_and_load(old="", new=""):
        (tmp_path / f"{helper}.py").write_text(
            "def lift(x):\n    return x + 10\n".replace(old, new)
        )
        (tmp_path / "model.py").write_text(SOURCE.format(helper=helper).replace(old, new))
        return backsolve.load_problem(f"{tmp_path}/model.py:problem")

    return write_and_load


@pytest.mark.parametrize(
    "edit",
    [
        ("GAIN = 2", "GAIN = 22"),
        ("0.5", "0.55"),
        ("9.8", "9.81"),
        ("1, 5)", "1, 55)"),
        ("x ** power", "x * power"),
        ("power=2", "power=22"),
        ("x / self", "x // self"),
        ("Damping(4)", "Damping(44)"),
        ("make(3", "make(33"),
        ("extra=6", "extra=66"),
        ("x + 10", "x + 100"),
    ],
)
def test_a_change_that_reaches_the_model_changes_the_hash(load, edit):
    assert problem_fingerprint(load()) != problem_fingerprint(load(*edit))


@pytest.mark.parametrize("edit", [('"one"', '"three"'), ("def shape", "# A remark.\n\ndef shape")])
def test_other_edits_and_the_models_own_counters_do_not(load, edit):
    before = problem_fingerprint(load())
    edited = load(*edit)
    edited.model({"k": 0.5}, {})
    assert problem_fingerprint(edited) == before


def test_a_function_without_source_is_told_by_its_bytecode():
    def hashed(text):
        problem = backsolve.Problem(eval(text), {"k": backsolve.Parameter(0, 1)}, {"y": 1})
        return problem_fingerprint(problem)

    assert hashed("lambda p, c: 1") == hashed("lambda p, c:  1") != hashed("lambda p, c: 2")


def test_built_ins_hash_alike_in_a_new_process_and_after_running():
    names = ("circulation", "circulation-2p", "electrophysiology", "rosenbrock")
    script = (
        "import backsolve\n"
        "from backsolve.calibration.records.fingerprint import problem_fingerprint as f\n"
        f"for name in {names}: print(f(backsolve.load_problem(name))['model code'])"
    )
    fresh = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    used = []
    for problem in map(backsolve.load_problem, names):
        backsolve.models.synthetic_cases(problem, 1)
        used.append(problem_fingerprint(problem)["model code"])
    assert fresh.stdout.split() == used
    assert used[0] != used[2] != used[3]


def test_a_package_counts_by_the_submodules_named_not_by_those_loaded(tmp_path, monkeypatch):
    (package := tmp_path / "reactor").mkdir()
    (package / "__init__.py").write_text("")
    for name in ("core", "late", "plots"):
        (package / f"{name}.py").write_text("def rate(): return 1")
    (package / "model.py").write_text(
        "import reactor.core\n"
        "def run():\n"
        "    from reactor.late import rate\n"
        "    return rate() + reactor.core.rate()"
    )
    monkeypatch.syspath_prepend(tmp_path)
    run = import_module("reactor.model").run
    hashes = [source_hash(run)]
    run()
    import_module("reactor.plots")
    assert source_hash(run) == hashes[0]
    for name in ("core", "late"):
        (package / f"{name}.py").write_text("def rate(): return 22")
        hashes.append(source_hash(run))
    assert len(set(hashes)) == 3
