import multiprocessing
import os
import shutil
import signal
import sqlite3
import time
from contextlib import closing
from dataclasses import replace
from itertools import count
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal

import backsolve
from backsolve import InputError, Parameter
from backsolve.calibration.agents.storage import to_bytes
from backsolve.errors import JobError

forks = pytest.mark.skipif(os.name != "posix", reason="forks")
pytestmark = pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")


def query(folder, statement):
    with closing(sqlite3.connect(folder / "journal.sqlite")) as journal:
        return journal.execute(statement).fetchall()


@forks
def test_twenty_kills_change_nothing_and_repeat_only_the_runs_in_flight(
    bowl, problem_of, cohort, tmp_path
):
    log = tmp_path / "calls"
    log.touch()
    parent, made = os.getpid(), count()

    def model(params, case):
        with log.open("a") as file:
            file.write("x")
        # However late the kill comes, a doomed process never gets far.
        time.sleep(0.002 if os.getpid() == parent or next(made) < 3 else 600)
        return bowl(params, case)

    problem, cases, out = problem_of(model), cohort(30), tmp_path / "out"
    unbroken = backsolve.fit(problem_of(bowl), cases, goal="best").table
    assert unbroken.runs.sum() > 20 * 3
    moments = np.random.default_rng(0)
    for _ in range(20):
        calls = log.stat().st_size + moments.integers(0, 4)
        child = multiprocessing.get_context("fork").Process(
            target=lambda: backsolve.fit(problem, cases, goal="best", out=out)
        )
        child.start()
        while log.stat().st_size < calls and child.is_alive():
            time.sleep(0.001)
        time.sleep(moments.uniform(0, 0.008))
        child.kill()
        child.join()
        assert child.exitcode == -signal.SIGKILL
    resumed = backsolve.fit(problem, cases, goal="best", out=out).table
    assert_frame_equal(resumed, unbroken, check_exact=True)
    assert unbroken.runs.sum() <= log.stat().st_size <= unbroken.runs.sum() + 20


def test_ctrl_c_leaves_partial_results_and_says_how_to_go_on(counted, problem_of, cohort, tmp_path):
    problem, cases = problem_of(counted), cohort(6)
    unbroken = backsolve.fit(problem, cases).table
    counted.calls.clear()
    counted.interrupt_at(unbroken.runs[:3].sum() + 1)
    with pytest.raises(KeyboardInterrupt, match=r"3 of 6 cases.*same command again") as stop:
        backsolve.fit(problem, cases, out=tmp_path)
    assert len(stop.value.partial.table) == len(pd.read_csv(tmp_path / "fits.csv")) == 3
    assert_frame_equal(backsolve.fit(problem, cases, out=tmp_path).table, unbroken)
    assert len(counted.calls) == unbroken.runs.sum()


def test_only_new_and_edited_rows_are_fitted(counted, problem_of, cohort, tmp_path):
    problem, cases = problem_of(counted), cohort(6)
    cases[1]["ward"] = 7
    first = backsolve.fit(problem, cases[1:5], out=tmp_path).table.set_index("case")
    counted.calls.clear()
    cases[2]["u"] += 0.05
    cases[5]["remark"] = "a new column"
    later = backsolve.fit(problem, pd.DataFrame(cases[::-1]), out=tmp_path).table.set_index("case")
    assert set(counted.calls) == {"k0", "k2", "k5"}
    assert_frame_equal(later.loc[["k1", "k3", "k4"]], first.loc[["k1", "k3", "k4"]])


def test_a_finished_fit_is_neither_thought_through_nor_drawn_again(
    bowl, problem_of, cohort, tmp_path, monkeypatch
):
    problem, cases, report = problem_of(bowl), cohort(5), tmp_path / "report.html"
    first = backsolve.fit(problem, cases[:4], out=tmp_path)
    drawn, begun, begin = report.stat().st_mtime_ns, [], type(first.agent).begin

    def noting(agent, case, *rest):
        begun.append(case.name)
        return begin(agent, case, *rest)

    monkeypatch.setattr(type(first.agent), "begin", noting)
    again = backsolve.fit(problem, cases[:4], out=tmp_path)
    assert_frame_equal(again.table, first.table, check_exact=True)
    assert to_bytes(again.agent) == to_bytes(first.agent.copy_for(problem))
    assert (begun, report.stat().st_mtime_ns) == ([], drawn)

    longer = backsolve.fit(problem, cases, out=tmp_path)
    assert begun == ["k4"]
    assert "k4" in report.read_text(encoding="utf-8")

    (tmp_path / "journal.agent").write_text("damaged")
    report.unlink()
    assert_frame_equal(backsolve.fit(problem, cases, out=tmp_path).table, longer.table)
    assert len(begun) == 6
    assert report.exists()


def test_unnamed_rows_are_known_by_their_values(counted, problem_of, cohort, tmp_path):
    new, *old = pd.DataFrame(cohort(3)).drop(columns="case").to_dict("records")
    first = backsolve.fit(problem_of(counted), old * 2, out=tmp_path).table
    later = backsolve.fit(problem_of(counted), [new, *old * 2], out=tmp_path).table
    assert later.a[1:].tolist() == first.a.tolist()
    assert len(counted.calls) == later.runs.sum()


def test_a_larger_budget_or_another_goal_goes_on_from_the_runs_made(
    counted, problem_of, cohort, tmp_path
):
    problem, cases = problem_of(counted), cohort(2)
    for options in ({"budget": 2}, {"budget": 2}, {"budget": 50}, {"goal": "best"}, {"budget": 1}):
        table = backsolve.fit(problem, cases, out=tmp_path, **options).table
        assert table.runs.sum() == len(counted.calls)
        assert table.status[0] == ("budget" if options.get("budget") == 2 else "met")


def test_another_problem_is_refused_and_nothing_is_changed(bowl, problem_of, cohort, tmp_path):
    problem, cases = problem_of(bowl), cohort(1)
    backsolve.fit(problem, cases, out=tmp_path)
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    others = {
        "model code": replace(problem, model=lambda params, case: bowl(params, case)),
        "tolerances": replace(problem, tolerances={"u": 0.1, "v": 0.01}),
        "parameters": replace(problem, parameters={"a": Parameter(0, 3), "b": Parameter(0, 2)}),
    }
    for difference, other in others.items():
        with pytest.raises(InputError, match=f"another fit, with different {difference}\\."):
            backsolve.fit(other, cases, out=tmp_path)
    with pytest.raises(InputError, match="different seed"):
        backsolve.fit(problem, cases, out=tmp_path, rng=1)
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before


def test_a_second_job_in_a_folder_is_refused(bowl, problem_of, cohort, tmp_path):
    with (
        backsolve.ask_and_tell(problem_of(bowl), cohort(1), out=tmp_path),
        pytest.raises(InputError, match="in use by another job that is still running"),
    ):
        backsolve.fit(problem_of(bowl), cohort(1), out=tmp_path)


@forks
def test_a_full_disk_is_explained_and_loses_no_recorded_run(counted, problem_of, cohort, tmp_path):
    import resource

    problem, cases = problem_of(counted), cohort(20)
    here, there = multiprocessing.Pipe()

    def fit_on_a_small_disk():
        resource.setrlimit(resource.RLIMIT_FSIZE, (100_000, 100_000))
        try:
            backsolve.fit(problem, cases, out=tmp_path)
        except JobError as error:
            there.send((str(error), len(counted.calls)))

    child = multiprocessing.get_context("fork").Process(target=fit_on_a_small_disk)
    child.start()
    child.join()
    assert here.poll()
    message, calls = here.recv()
    assert "disk or your quota may be full" in message
    assert query(tmp_path, "PRAGMA integrity_check") == [("ok",)]
    [(recorded,)] = query(tmp_path, "SELECT count(*) FROM runs")
    assert recorded >= calls - 1 > 0
    table = backsolve.fit(problem, cases, out=tmp_path).table
    assert len(counted.calls) == table.runs.sum() - recorded


def test_a_damaged_or_newer_journal_is_refused(bowl, problem_of, cohort, tmp_path):
    backsolve.fit(problem_of(bowl), cohort(1), out=tmp_path)
    query(tmp_path, "PRAGMA user_version = 99")
    with pytest.raises(InputError, match=r"format 99.*Upgrade"):
        backsolve.fit(problem_of(bowl), cohort(1), out=tmp_path)
    (tmp_path / "journal.sqlite").write_text("not a database, but long enough to be read as one")
    with pytest.raises(InputError, match=r"journal\.sqlite is damaged"):
        backsolve.fit(problem_of(bowl), cohort(1), out=tmp_path)


def test_a_journal_of_format_1_opens_though_no_agent_proposed_its_runs(tmp_path):
    out = shutil.copytree(Path(__file__).parent / "fixtures" / "format-1", tmp_path / "out")
    problem = backsolve.Problem(None, {"k": Parameter(0, 10)}, {"y": 0.1, "curve": 0.1})
    cases = [{"case": "done", "y": 6, "curve": [3, 9]}, {"case": "open", "site": "x", "y": 14}]
    with backsolve.ask_and_tell(problem, cases, goal="met", out=out) as fitting:
        assert fitting.fits.table[["case", "runs", "k"]].to_numpy().tolist() == [["done", 3, 3.0]]
        assert fitting.fits.curves.curve_fit.tolist() == [3, 9]
        assert fitting.fits.failures.note.tolist() == ["no licence"]
        fitting.tell(backsolve.Request("open", {"k": 7}), {"y": 14})
    assert fitting.fits.table.runs.tolist() == [3, 2]


@pytest.mark.parametrize(("method", "runs"), [("planner", 40), ("tabular", 400)])
def test_training_resumes_to_the_same_agent(counted, problem_of, cohort, tmp_path, method, runs):
    problem, cases, out = problem_of(counted), cohort(4), tmp_path / "bowl.agent"
    unbroken = backsolve.train(problem, cases, runs=runs, method=method)
    spent = len(counted.calls)
    counted.calls.clear()
    counted.interrupt_at(spent // 2)
    with pytest.raises(KeyboardInterrupt, match="same command again"):
        backsolve.train(problem, cases, runs=runs, method=method, out=out)
    backsolve.train(problem, cases, runs=runs, method=method, out=out)
    assert len(counted.calls) == spent <= runs
    assert to_bytes(backsolve.load_agent(out)) == to_bytes(unbroken)


def test_longer_training_builds_on_the_runs_made(counted, problem_of, cohort, tmp_path, capsys):
    for runs in (20, 50):
        backsolve.train(problem_of(counted), cohort(4), runs=runs, out=tmp_path / "bowl.agent")
    assert 20 < len(counted.calls) <= 50
    capsys.readouterr()
    backsolve.train(problem_of(counted), cohort(4), runs=50, out=tmp_path / "bowl.agent")
    assert "has had this training already" in capsys.readouterr().err


def test_an_agent_may_be_trained_into_the_home_folder(
    bowl, problem_of, cohort, tmp_path, monkeypatch
):
    monkeypatch.setenv("HOME", str(tmp_path))
    backsolve.train(problem_of(bowl), cohort(2), runs=6, out="~/bowl.agent")
    assert backsolve.load_agent(tmp_path / "bowl.agent").method == "planner"
