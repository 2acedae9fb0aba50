import json
import math
import os
import shutil
import subprocess

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import backsolve
from backsolve.calibration.simulators.output_file import OutputFile
from backsolve.calibration.simulators.template import fill

pytestmark = pytest.mark.skipif(os.name != "posix", reason="starts POSIX programs")
HEAD = "[parameters]\nk = [0, 10]\n[tolerances]\ny = 0.01\n[command]\n"


@pytest.fixture
def script(tmp_path):
    """A problem file whose program is this shell script."""

    def write(text, more='run = ["sh", "model.sh", "{{k}}"]'):
        (tmp_path / "model.sh").write_text(text)
        (tmp_path / "p.toml").write_text(HEAD + more)
        return tmp_path / "p.toml"

    return write


@pytest.mark.skipif(not shutil.which("cc"), reason="needs a C compiler")
def test_a_compiled_program_with_fixed_file_names_runs_on_workers(examples):
    def build(*flags):
        subprocess.run(["cc", *flags, "-o", "cannon", "cannon.c", "-lm"], cwd="cannon", check=True)

    build("-O1")
    fits = backsolve.fit("cannon/problem.toml", "cannon/cases.csv", workers=2, out="out")
    assert set(fits.table.status) == {"met"}
    assert not list((examples / "out" / "runs").iterdir())
    build("-O0")
    with pytest.raises(backsolve.InputError, match="different model code"):
        backsolve.fit("cannon/problem.toml", "cannon/cases.csv", out="out")


def test_a_script_gives_a_curve_at_the_cases_own_times(examples):
    table = backsolve.fit("battery/problem.toml", "battery/cases.csv", goal="met").table
    assert table.capacity.tolist() == pytest.approx([3.0, 2.2], rel=0.15)
    assert table.resistance.tolist() == pytest.approx([0.05, 0.12], abs=0.015)


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        ("echo no licence >&2; exit 3", "exit code 3: no licence"),
        ("echo '{\"y\": nan}' > output.json", "NaN"),
        ("kill -SEGV $$", "signal SIGSEGV"),
    ],
)
def test_a_failed_run_keeps_its_folder_and_logs(script, tmp_path, text, reason):
    fits = backsolve.fit(script(text), [{"case": "a/b", "y": 1}], budget=1, out=tmp_path / "out")
    [folder] = (tmp_path / "out" / "runs").iterdir()
    assert reason in fits.table.note[0]
    assert str(folder) in fits.table.note[0]
    assert {"stdout.log", "stderr.log"} <= {path.name for path in folder.iterdir()}
    assert json.loads((folder / "input.json").read_text())["case"] == {"case": "a/b"}


def test_a_stale_output_file_is_never_read(script, tmp_path):
    (tmp_path / "output.json").write_text('{"y": 1}')
    problem = script("true", 'run = ["sh", "model.sh", "output.json"]\nfiles = ["output.json"]')
    with pytest.raises(backsolve.InputError, match=r"the command wrote no output\.json"):
        backsolve.fit(problem, [{"y": 1}], out=tmp_path / "out")


def test_a_template_without_the_parameter_is_found_out(script, tmp_path):
    (tmp_path / "in.tpl").write_text('{"y": 4}')
    more = 'run = ["sh", "model.sh"]\ntemplates = { "in.txt" = "in.tpl" }'
    problem = script("cp in.txt output.json", more)
    checkup = backsolve.check(problem)
    assert (checkup.dead_parameters, checkup.constant_outputs) == (["k"], ["y"])
    with pytest.raises(backsolve.InputError, match="never change"):
        backsolve.fit(problem, [{"y": 1}], out=tmp_path / "out")
    (tmp_path / "in.tpl").write_text('{"y": {{ k }}}')
    assert backsolve.fit(problem, [{"y": 1}], out=tmp_path / "out").table.status[0] == "met"
    (tmp_path / "in.tpl").write_text('{"y": -{{k}}}')
    with pytest.raises(backsolve.InputError, match="different model code"):
        backsolve.fit(problem, [{"y": 1}], out=tmp_path / "out")


def test_a_cases_text_reaches_the_program_as_one_argument(script):
    problem = script('echo "{\\"y\\": ${#1}}" > output.json', 'run = ["sh", "model.sh", "{{t}}"]')
    text = "a b; $(date) {{k}}"
    assert backsolve.load_problem(problem).model({"k": 1}, {"t": text}) == {"y": len(text)}


def test_a_timeout_kills_the_programs_whole_tree(script, survivors, tmp_path):
    problem = script(f"(sleep 600 & echo $! >> '{tmp_path}/pids'); sleep 600")
    fits = backsolve.fit(problem, [{"y": 1}], budget=1, timeout=3, out=tmp_path / "out")
    assert "timed out" in fits.table.note[0]
    assert not survivors(tmp_path / "pids")


@given(st.floats(allow_nan=False))
def test_a_number_survives_a_template_and_a_pattern(number):
    log = {"log": fill("y = 0\ny = {{k}} m", {"k": number})}
    assert OutputFile("log", pattern=r"y = (\S+)", index=-1).read(log, None) == number


def test_templates_take_formats_and_arrays_and_leave_other_braces():
    values = {"k": 1.23456, "n": 3.0, "rain": np.array([1.0, 2.5])}
    assert fill("{{1, 2}} {k} {{k:8.2f}} {{n:d}}\n{{rain}}", values) == (
        "{{1, 2}} {k}     1.23 3\n1.0\n2.5"
    )


def test_outputs_are_read_as_programs_write_them():
    texts = {
        "log": "1.5D+02 2.0-100 *****",
        "json": '{"a": {"b": [1, 2]}}',
        "csv": "t, q\n0, 1\n2, 3",
    }
    fortran = OutputFile("log", pattern=r"(\S+)").read(texts, None)
    assert fortran[:2] == [150, 2e-100]
    assert math.isnan(fortran[2])
    assert OutputFile("json", key="a.b").read(texts, None) == [1, 2]
    curve = OutputFile("csv", column="q", time="t").read(texts, [1, 2, 3])
    np.testing.assert_equal(curve, [2, 3, np.nan])
