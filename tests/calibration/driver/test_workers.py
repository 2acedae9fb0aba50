import ctypes
import os
import random
import signal
import subprocess
import sys
import threading
import time
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from multiprocessing import get_context

import psutil
import pytest

import backsolve
from backsolve import InputError
from backsolve.calibration.agents.storage import to_bytes
from backsolve.errors import JobError

pytestmark = pytest.mark.skipif(os.name != "posix", reason="starts POSIX programs")
LOOPBACK = {
    "threads_per_worker": 1,
    "host": "127.0.0.1",
    "dashboard_address": "127.0.0.1:0",
    "scheduler_kwargs": {"dashboard": False},
}


@pytest.fixture
def treacherous(bowl, tmp_path):
    """`bowl`, but four of its first 20 calls fail, each in another way. It logs its processes."""
    calls, pids = tmp_path / "calls", tmp_path / "pids"

    def model(params, case):
        with calls.open("a") as file:
            file.write("x")
            file.flush()
            number = file.tell()
        with pids.open("a") as file:
            print(os.getpid(), file=file)
        fifth, place = divmod(number, 5)
        if fifth > 3 or place != random.Random(fifth).randrange(1, 5):
            return bowl(params, case)
        if fifth % 4 == 0:
            raise RuntimeError("diverged")
        if fifth % 4 == 1:
            return {"u": float("nan"), "v": 0}
        child = subprocess.Popen(["sleep", "600"], start_new_session=fifth % 4 == 3)
        with pids.open("a") as file:
            print(child.pid, file=file)
        return ctypes.string_at(0) if fifth % 4 == 2 else child.wait()

    return model


def assert_all_met_despite_every_fault(fits):
    assert set(fits.table.status) == {"met"}
    for fault in ("diverged", "NaN", "SIGSEGV", "timed out after 2 s"):
        assert fits.failures.note.str.contains(fault).any()


def test_workers_outlive_every_fault_and_leave_no_process(
    treacherous, problem_of, cohort, survivors, tmp_path
):
    fits = backsolve.fit(problem_of(treacherous), cohort(20), workers=2, timeout=2)
    assert_all_met_despite_every_fault(fits)
    assert not survivors(tmp_path / "pids")


def test_killing_the_job_kills_its_workers_and_all_that_they_started(survivors, tmp_path):
    pids = tmp_path / "pids"
    pids.touch()
    script = f"""
import ctypes, os, subprocess, backsolve
def model(params, case):
    child = subprocess.Popen(["sleep", "600"], start_new_session=True)
    with open({str(pids)!r}, "a") as file:
        print(os.getpid(), child.pid, file=file)
    ctypes.PyDLL(None).sleep(600)  # Holds the GIL.
problem = backsolve.Problem(model, {{"k": backsolve.Parameter(0, 1)}}, {{"y": 1}})
backsolve.fit(problem, [{{"y": 1}}, {{"y": 2}}], workers=2)
"""
    with subprocess.Popen([sys.executable, "-c", script]) as job:
        while len(pids.read_text().split()) < 4 and job.poll() is None:
            time.sleep(0.02)
        family = psutil.Process(job.pid).children(recursive=True)
        job.kill()
    pids.write_text(" ".join(str(process.pid) for process in family))
    assert len(family) >= 4
    assert not survivors(pids)


def test_ctrl_c_in_a_terminal_ends_the_workers_and_keeps_what_is_done(survivors, tmp_path):
    (pids := tmp_path / "pids").touch()
    (tmp_path / "cases.csv").write_text("case,y\nquick,0.5\nslow,0.5\nslower,0.5\n")
    (tmp_path / "m.py").write_text("""
import os, time, backsolve
def model(params, case):
    if case["case"] != "quick":
        with open("pids", "a") as file:
            print(os.getpid(), file=file)
        time.sleep(600)
    return {"y": params["k"]}
problem = backsolve.Problem(model, {"k": backsolve.Parameter(0, 1)}, {"y": 1})
""")
    # A test runner in the background ignores SIGINT, and its children would too.
    start = "import signal as s, backsolve.cli as c; s.signal(2, s.default_int_handler); c.main()"
    command = [sys.executable, "-c", start, "fit", "m.py:problem", "cases.csv", "--workers", "2"]
    with subprocess.Popen(command, cwd=tmp_path, stderr=subprocess.PIPE, process_group=0) as job:
        while len(pids.read_text().split()) < 2 and job.poll() is None:
            time.sleep(0.02)
        os.killpg(job.pid, signal.SIGINT)
        said = job.communicate()[1].decode()
    assert (job.returncode, "Traceback" in said) == (130, False)
    assert "1 of 3 cases done" in said
    assert "quick,met" in (tmp_path / "cases.backsolve" / "fits.csv").read_text()
    assert not survivors(pids)


def test_a_lambda_runs_in_a_spawned_executor_which_stays_open(bowl, problem_of, cohort):
    with ProcessPoolExecutor(1, mp_context=get_context("spawn")) as executor:
        fits = backsolve.fit(problem_of(lambda p, c: bowl(p, c)), cohort(2), executor=executor)
        assert executor.submit(abs, -1).result() == 1
    assert set(fits.table.status) == {"met"}


def test_an_executor_is_kept_full_for_fitting_and_training(bowl, problem_of, cohort):
    together = threading.Barrier(3, timeout=20)
    calls = []

    def model(params, case):
        calls.append(case)
        if len(calls) <= 3:
            together.wait()
        return bowl(params, case)

    with ThreadPoolExecutor(3) as executor:
        fits = backsolve.fit(problem_of(model), cohort(6), executor=executor)
        assert set(fits.table.status) == {"met"}
        assert fits.failures.empty
        backsolve.train(problem_of(model), cohort(6), runs=30, executor=executor)
    assert 0 < len(calls) - fits.table.runs.sum() <= 30


def test_a_timeout_holds_in_the_users_threads_too(problem_of, cohort):
    with ThreadPoolExecutor(1) as executor:
        problem = problem_of(lambda params, case: time.sleep(600))
        fits = backsolve.fit(problem, cohort(1), executor=executor, timeout=0.05, budget=1)
    assert fits.table.note[0] == "timed out after 0.05 s"


def test_a_model_that_cannot_travel_is_explained(problem_of, cohort):
    lock = threading.Lock()
    with pytest.raises(InputError, match="cannot be sent to a worker"):
        backsolve.fit(problem_of(lambda params, case: lock), cohort(1), workers=2)


def test_a_lost_dask_scheduler_is_explained_and_the_fit_resumes(bowl, problem_of, cohort, tmp_path):
    distributed = pytest.importorskip("distributed")
    reached, released, out = (tmp_path / name for name in ("reached", "released", "out"))

    def model(params, case):
        if case["case"] == "k2" and not reached.exists():
            reached.touch()
            while not released.exists():
                time.sleep(0.02)
        return bowl(params, case)

    def stop_midway():
        while not (reached.exists() or ended.wait(0.02)):
            pass
        cluster.sync(cluster.scheduler.close)

    ended = threading.Event()
    options = {"n_workers": 1, "processes": False, "protocol": "tcp", "local_directory": tmp_path}
    # Closing the cluster waits this long for the scheduler that is gone.
    patience = pytest.importorskip("dask").config.set({"distributed.comm.timeouts.connect": "5s"})
    with patience, distributed.LocalCluster(**LOOPBACK, **options) as cluster:
        (stopper := threading.Thread(target=stop_midway)).start()
        try:
            with pytest.raises(JobError, match="scheduler was lost"):
                backsolve.fit(
                    problem_of(model), cohort(4), scheduler=cluster.scheduler_address, out=out
                )
        finally:
            ended.set()
            released.touch()
            stopper.join()
    fits = backsolve.fit(problem_of(model), cohort(4), out=out)
    assert fits.summary()["runs_from_journal"] > 0
    assert fits.failures.empty


def test_dask_outlives_every_fault_and_the_loss_of_a_worker(
    bowl, treacherous, problem_of, cohort, survivors, tmp_path
):
    distributed = pytest.importorskip("distributed")
    lost = tmp_path / "lost"

    def model(params, case):
        if case["case"] == "k0" and not lost.exists():
            lost.touch()
            psutil.Process().parent().kill()
            time.sleep(600)
        return treacherous(params, case)

    with distributed.LocalCluster(**LOOPBACK, n_workers=2, local_directory=tmp_path) as cluster:
        address = cluster.scheduler_address
        fits = backsolve.fit(problem_of(model), cohort(20), scheduler=address, timeout=2)
        agent = backsolve.train(problem_of(bowl), cohort(4), runs=20, scheduler=address)
        assert not survivors(tmp_path / "pids")
    assert lost.exists()
    assert to_bytes(agent) != to_bytes(type(agent)(problem_of(bowl)))
    assert_all_met_despite_every_fault(fits)


def test_a_model_travels_to_a_dask_worker_once(bowl, problem_of, cohort, tmp_path, monkeypatch):
    distributed = pytest.importorskip("distributed")
    sent, submit = [], distributed.Client.submit

    def noting(client, function, job, task, **options):
        sent.append(not task.function.is_empty)
        return submit(client, function, job, task, **options)

    monkeypatch.setattr(distributed.Client, "submit", noting)
    options = {"n_workers": 1, "processes": False, "protocol": "tcp", "local_directory": tmp_path}
    with distributed.LocalCluster(**LOOPBACK, **options) as cluster:
        fits = backsolve.fit(problem_of(bowl), cohort(3), scheduler=cluster.scheduler_address)
    assert set(fits.table.status) == {"met"}
    assert sum(sent) == 1 < fits.table.runs.sum()
