import json
import re
import subprocess
import sys
from functools import partial
from pathlib import Path

import pytest

from backsolve import Earth, Layer, invert, simulate
from backsolve.cli import main


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    """The exit code, stdout and stderr of a command, run in an empty folder."""
    (tmp_path / "here").mkdir()
    monkeypatch.chdir(tmp_path / "here")

    def run(*arguments):
        monkeypatch.setattr(sys, "argv", ["backsolve", *map(str, arguments)])
        with pytest.raises(SystemExit) as ending:
            main()
        return ending.value.code, *capsys.readouterr()

    return run


@pytest.fixture
def picks(tmp_path):
    (tmp_path / "field").mkdir()
    file = tmp_path / "field/north.sgt"
    simulate(Earth([Layer(500, gradient=80)]), array="refraction", stations=12, out=file)
    return file


def test_results_land_in_the_current_folder_and_json_is_all_of_stdout(run, picks):
    code, out, _ = run("invert", picks, "--method", "local", "--max", 4000, "--seed", 3, "--json")
    summary = json.loads(out)
    assert (code, summary["seed"], summary["settings"]["limits"]) == (0, 3, [None, 4000])
    written = json.loads(Path("north.backsolve/summary.json").read_text())
    assert written | {"created": ""} == summary | {"created": ""}
    assert list(picks.parent.iterdir()) == [picks]


def test_a_stalled_line_ends_normally_and_a_missing_one_is_named(run, picks):
    code, out, _ = run("invert", picks, "absent.sgt", "--method", "local", "--error", "1e-5")
    assert code == 0
    assert "north: stalled" in out
    assert "absent.sgt: failed. no such file" in out
    assert Path("lines.backsolve/north/report.html").is_file()


def test_bad_input_is_told_briefly_and_leaves_nothing(run, picks):
    picks.write_text("".join(picks.read_text().splitlines(keepends=True)[:-9]))
    for file, message in ((picks, "the header promises"), ("absent.sgt", "no such file")):
        code, out, err = run("invert", file)
        assert (code, out, err.count("\n")) == (2, "", 1)
        assert message in err
    assert not list(Path().iterdir())


def test_a_batch_that_gives_nothing_exits_with_1(run):
    for name in "ab":
        Path(name).write_text("a_x,b_x,m_x,n_x,r\n0,3,1,2,5\n1,4,2,3,6\n")
    code, out, err = run("invert", "a", "b")
    assert code == 1
    assert "a: failed. 2 usable readings" in out
    assert "The 2 files were read as 2 separate lines" in err


def test_the_demo_runs_again_in_the_same_place(run, monkeypatch):
    with monkeypatch.context() as quick:
        quick.setattr("backsolve.api.demo.invert", partial(invert, method="local"))
        assert run("demo")[0] == 0
    code, out, _ = run("demo")
    assert code == 0
    assert "24 of 24 patients met" in out
    assert "fitted" in out
    reports = [line.split()[-1] for line in out.splitlines() if "Report:" in line]
    assert [Path(report).is_file() for report in reports] == [True, True]
    upper, gap, lower = (float(row[-1]) for row in re.findall(r"  (\d+) +(\d+) +(\d+)\n", out))
    assert min(upper, lower) > 3 * gap


def test_compiling_is_announced_once_and_only_when_it_happens(tmp_path):
    script = tmp_path / "kernels.py"
    script.write_text(
        "import numba, backsolve.running.compiling\n"
        "def one(): return 1\n"
        "def two(): return 2\n"
        "for function in (one, two):\n"
        "    function.__module__ = 'backsolve.running'\n"
        "    numba.njit(function, cache=True)()\n"
        "numba.njit(lambda: 3)()  # the user's own\n"
    )
    runs = [subprocess.run([sys.executable, script], capture_output=True, check=True) for _ in "12"]
    assert [done.stderr.count(b"Compiling") for done in runs] == [1, 0]
