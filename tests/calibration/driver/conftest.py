import json
import shutil
import sys
import time
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import psutil
import pytest

from backsolve import Parameter, Problem
from backsolve.cli import main


@pytest.fixture
def bowl():
    """A smooth model of two parameters. It is local, so that it travels to workers by value."""

    def model(params, case):
        a, b = params["a"], params["b"]
        return {"u": a + b * case["c"] + 0.2 * a * b, "v": a * a - b}

    return model


@pytest.fixture
def problem_of():
    def build(model, **options):
        parameters = {"a": Parameter(0.5, 3), "b": Parameter(0, 2)}
        return Problem(model, parameters, {"u": 0.01, "v": 0.01}, context=["c"], **options)

    return build


@pytest.fixture
def cohort(bowl):
    """Cases that `bowl` meets."""

    def build(count):
        draws = np.random.default_rng(5).uniform([0.8, 0.2, 1], [2.7, 1.8, 2], (count, 3)).tolist()
        return [
            {"case": f"k{number}", "c": c, **bowl({"a": a, "b": b}, {"c": c})}
            for number, (a, b, c) in enumerate(draws)
        ]

    return build


@pytest.fixture
def counted(bowl):
    """`bowl`, with the case of each call in `counted.calls`. Call `interrupt_at` is a Ctrl-C."""

    class Counted:
        def __init__(self):
            self.calls, self.stop = [], []

        def __call__(self, params, case):
            if len(self.calls) + 1 in self.stop:
                self.stop.clear()
                raise KeyboardInterrupt
            self.calls.append(case.get("case"))
            return bowl(params, case)

        def interrupt_at(self, call):
            self.stop.append(call)

    return Counted()


@pytest.fixture
def examples(tmp_path, monkeypatch):
    """A copy of the examples, as the current folder."""
    copy = shutil.copytree(Path(__file__).parents[3] / "examples", tmp_path / "examples")
    monkeypatch.chdir(copy)
    return copy


@dataclass
class Printed:
    code: int
    out: str
    err: str

    def json(self):
        return json.loads(self.out)


@pytest.fixture
def cli(monkeypatch, capfd):
    def run(*arguments):
        monkeypatch.setattr(sys, "argv", ["backsolve", *map(str, arguments)])
        with pytest.raises(SystemExit) as ending:
            main()
        return Printed(ending.value.code or 0, *capfd.readouterr())

    return run


@pytest.fixture
def survivors():
    """Those of the process ids in a file that are still running a few seconds on."""

    def is_running(pid):
        try:
            return psutil.Process(pid).status() != psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return False

    def find(file):
        pids = set(map(int, file.read_text().split()))
        assert pids
        deadline = time.monotonic() + 10
        while (pids := set(filter(is_running, pids))) and time.monotonic() < deadline:
            time.sleep(0.02)
        return pids

    return find
