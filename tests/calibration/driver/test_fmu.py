import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace
from zipfile import ZipFile

import pytest

import backsolve
from backsolve import InputError
from backsolve.calibration.simulators.base import RunFailed
from backsolve.calibration.simulators.fmu_steps import StallGuard, stop_and_step

pytest.importorskip("fmpy")
pytest.importorskip("pythonfmu")

RAMP = """
from pythonfmu import Fmi2Causality, Fmi2Initial, Fmi2Slave, Fmi2Variability, Integer, Real

class Ramp(Fmi2Slave):
    def __init__(self, **options):
        super().__init__(**options)
        self.stages, self.y = 1, 0.0
        fixed = {"variability": Fmi2Variability.fixed, "initial": Fmi2Initial.exact}
        self.register_variable(Integer("stages", causality=Fmi2Causality.parameter, **fixed))
        self.register_variable(Real("y", causality=Fmi2Causality.output))
        self.register_variable(Real("inner", causality=Fmi2Causality.local, getter=lambda: 0.0))

    def do_step(self, time, step):
        self.y = self.stages * (time + step) ** 0.5
        return True
"""
PROBLEM = """time = "t"
parameters.stages = { lower = 1, upper = 5, start = 2.9 }
tolerances.y = 0.01
fmu.file = "Ramp.fmu"
"""


def build(script, folder, *flags):
    command = [sys.executable, "-m", "pythonfmu", "build", "-f", script, *flags]
    subprocess.run(command, cwd=folder, check=True)


@pytest.fixture(scope="module")
def ramp(tmp_path_factory):
    """An FMU of fixed steps, and a copy of it without binaries."""
    folder = tmp_path_factory.mktemp("ramp")
    (folder / "ramp.py").write_text(RAMP)
    build("ramp.py", folder, "--no-variable-step")
    with ZipFile(folder / "Ramp.fmu") as whole, ZipFile(folder / "Bare.fmu", "w") as bare:
        bare.writestr("modelDescription.xml", whole.read("modelDescription.xml"))
    return folder


def test_an_fmu_is_driven_by_each_cases_series(examples):
    build("tank.py", "tank")
    table = backsolve.fit("tank/problem.toml", "tank/cases.csv").table
    assert table.area.tolist() == pytest.approx([2, 1.2], rel=0.02)
    assert table.leak.tolist() == pytest.approx([0.1, 0.25], rel=0.02)


def test_early_and_last_samples_are_reached_and_an_integer_is_rounded(ramp):
    (ramp / "p.toml").write_text(PROBLEM)
    times = [0.03, 1, 100]
    case = {"t": times, "y": [3 * t**0.5 for t in times], "inner": 7}
    fits = backsolve.fit(ramp / "p.toml", [case], budget=1)
    assert fits.curves.y_fit.tolist() == pytest.approx(case["y"], abs=0.002)


def test_a_run_that_is_killed_leaves_no_unpacked_fmu(tmp_path):
    unpacked = tmp_path / "unpacked"
    crash = f"import os; open({str(unpacked)!r}, 'w').write(self.resources); os._exit(1)"
    (tmp_path / "ramp.py").write_text(RAMP.replace("return True", crash))
    build("ramp.py", tmp_path)
    (tmp_path / "p.toml").write_text(PROBLEM)
    fits = backsolve.fit(tmp_path / "p.toml", [{"t": [1, 2], "y": [3, 4]}], budget=1)
    assert "crashed" in fits.table.note[0]
    assert not Path(unpacked.read_text()).parent.exists()


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        (PROBLEM.replace("stages", "stage"), 'no variable "stage". Did you mean "stages"'),
        (PROBLEM.replace("stages", "inner"), 'calculates "inner", so it cannot be set'),
        (PROBLEM + 'series = ["inner"]', '"inner" is not an input'),
        (PROBLEM.replace("Ramp", "Bare"), "has no binary for"),
    ],
)
def test_what_fmpy_would_ignore_or_fail_on_is_refused_at_once(ramp, text, complaint):
    (ramp / "bad.toml").write_text(text)
    with pytest.raises(InputError, match=complaint):
        backsolve.load_problem(ramp / "bad.toml")


def test_the_fmus_own_step_is_kept_over_a_long_span():
    experiment = SimpleNamespace(startTime="0", stopTime="50", stepSize="0.01")
    description = SimpleNamespace(defaultExperiment=experiment, coSimulation=None)
    assert stop_and_step(description, None, None, None, None) == (50, 0.01)
    assert stop_and_step(description, None, None, 1000, None) == (1000, pytest.approx(0.05))
    assert stop_and_step(description, [1, 2], None, None, 0.5) == (2, 0.5)


def test_a_step_that_is_discarded_for_ever_fails_the_run():
    guard = StallGuard()
    assert all(guard(time, None) for time in range(5000))
    with pytest.raises(RunFailed, match="cannot step beyond time 3"):
        for _ in range(5000):
            guard(3, None)
