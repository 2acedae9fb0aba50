"""What the driver and its journal cost, what they outlive, and what more workers gain."""

import ctypes
import os
import random
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd
import psutil

import backsolve
from backsolve.calibration.agents.base import Agent, Episode, Finding
from benchmarks import DATA
from benchmarks.pages import publish, table
from benchmarks.process import COMMAND, QUIET, cost_of

CASES, WORKERS, NAP = 200, 16, 0.5
NAMES = ("a", "b", "c", "d")
WITHOUT_MONITORING = {
    "distributed.worker.profile.enabled": False,
    "distributed.admin.tick.interval": "1s",
    "distributed.admin.system-monitor.interval": "10s",
    "distributed.admin.system-monitor.gil.enabled": False,
    "distributed.worker.memory.monitor-interval": "10s",
}


def outputs(params, case):
    a, b, c, d = (params[name] for name in NAMES)
    load = case["load"]
    return {
        "w": a * load / (b + load),
        "x": b * c + 0.3 * a,
        "y": c**1.5 / d + load,
        "z": (d + 0.2 * a * b) * (1 + 0.1 * case["hidden"]),
    }


def problem_of(model):
    parameters = {name: backsolve.Parameter(0.5, 4, log=True) for name in NAMES}
    return backsolve.Problem(model, parameters, dict.fromkeys("wxyz", "2%"), context=["load"])


def cohort(count):
    rng = np.random.default_rng(0)
    cases = [{"load": rng.uniform(1, 3), "hidden": rng.normal()} for _ in range(count)]
    truths = [dict(zip(NAMES, rng.uniform(0.8, 3, 4), strict=True)) for _ in cases]
    return [case | outputs(truth, case) for case, truth in zip(cases, truths, strict=True)]


class Guesses(Episode):
    def __init__(self, case, rng):
        self.case, self.rng = case, rng

    def propose(self):
        return self.rng.random(len(NAMES))

    def hear(self, run):
        self.last = run

    def conclude(self):
        return Finding(self.last, self.last.point, self.last.point, np.zeros(len(NAMES), bool))


class Guesser(Agent):
    """It takes no time to think, so that what is timed is the driver."""

    method = "guesses"

    def copy_for(self, problem):
        return self

    def state(self):
        return {}

    def begin(self, case, goal, budget, rng):
        return Guesses(case, rng)

    default_budget = default_training_runs = lessons = None


def overhead():
    problem, rows = problem_of(outputs), []
    with tempfile.TemporaryDirectory() as folder:  # Loads the libraries.
        backsolve.fit(problem, cohort(2), out=folder)
    for count, budget in ((200, 100), (5000, 3)):
        cases, row = cohort(count), [f"{count:,} cases of {budget} runs"]
        with tempfile.TemporaryDirectory() as folder:
            for out in (None, folder):
                began = time.process_time()
                fits = backsolve.fit(problem, cases, agent=Guesser(problem), budget=budget, out=out)
                row.append(1000 * (time.process_time() - began) / fits.table.runs.sum())
        rows.append(row)
    header = ["Job", "No folder (ms a run)", "Journal and all outputs (ms a run)"]
    publish("overhead", table(header, rows))


def timed_fit(on_call=lambda case: None, **where):
    """Seconds in all, seconds once every worker has started, runs, and cases met."""
    with tempfile.TemporaryDirectory() as folder:
        starts = Path(folder) / "starts"

        def model(params, case):
            with starts.open("a") as file:
                print(time.time(), file=file)
            while len(starts.read_text().split()) < WORKERS and time.time() < began + 120:
                time.sleep(0.1)
            on_call(case)
            time.sleep(NAP)
            return outputs(params, case)

        began = time.time()
        fits = backsolve.fit(problem_of(model), cohort(CASES), **where)
        ended = time.time()
        calls = np.loadtxt(starts)
    return (
        ended - began,
        ended - np.sort(calls)[WORKERS - 1],
        len(calls),
        int((fits.table.status == "met").sum()),
    )


def on_dask():
    import dask
    from distributed import LocalCluster

    with (
        dask.config.set(WITHOUT_MONITORING),
        tempfile.TemporaryDirectory() as folder,
        LocalCluster(
            n_workers=WORKERS,
            threads_per_worker=1,
            host="127.0.0.1",
            dashboard_address="127.0.0.1:0",
            scheduler_kwargs={"dashboard": False},
        ) as cluster,
    ):
        lost = Path(folder) / "lost"

        def kill_my_worker(case):
            if case["load"] == midway and not lost.exists():
                lost.touch()
                psutil.Process().parent().kill()

        midway = cohort(CASES)[CASES // 2]["load"]
        address = cluster.scheduler_address
        whole, maimed = timed_fit(scheduler=address), timed_fit(kill_my_worker, scheduler=address)
        assert lost.exists()
    return {f"{WORKERS} Dask workers": whole, "The same, one killed midway": maimed}


def scaling():
    one = backsolve.fit(problem_of(outputs), cohort(CASES)).table
    runs_alone = int(one.runs.sum())
    alone = runs_alone * NAP
    results = {"1 worker": (alone, alone, runs_alone, int((one.status == "met").sum()))}
    results[f"{WORKERS} local workers"] = timed_fit(workers=WORKERS)
    results |= on_dask()
    rows = [
        [name, total, working, alone / working, runs, runs / runs_alone, met]
        for name, (total, working, runs, met) in results.items()
    ]
    header = ["Where", "Seconds", "Start-up apart", "Times sooner", "Runs", "Times the runs"]
    load = f"The machine's load average was {os.getloadavg()[1]:.1f}, this benchmark included."
    publish("scaling", table([*header, "Met"], rows) + f"\n\n{load}")


def unreliable(params, case):
    """One run in five raises, gives NaN, segfaults or hangs."""
    match random.SystemRandom().randrange(20):
        case 0:
            raise RuntimeError("diverged")
        case 1:
            return dict.fromkeys("wxyz", float("nan"))
        case 2:
            ctypes.string_at(0)
        case 3:
            subprocess.run(["sleep", "600"], check=False)
    return outputs(params, case)


def faults():
    def marked():
        """What this job started has its mark in the environment, even once orphaned."""
        return [
            process
            for process in psutil.process_iter(["environ", "cmdline"])
            if (process.info["environ"] or {}).get("BACKSOLVE_BENCHMARK") == str(os.getpid())
            and "resource_tracker" not in " ".join(process.info["cmdline"])
        ]

    os.environ["BACKSOLVE_BENCHMARK"] = str(os.getpid())
    fits = backsolve.fit(problem_of(unreliable), cohort(CASES), workers=4, timeout=1)
    del os.environ["BACKSOLVE_BENCHMARK"]
    notes, met = fits.failures.note, (fits.table.status == "met").sum()
    counts = [notes.str.contains(word).sum() for word in ("diverged", "NaN", "SIGSEGV", "timed")]
    header = ["Cases", "Met", "Runs", "Raised", "NaN", "Segfaults", "Hangs", "Processes left"]
    publish("faults", table(header, [[CASES, met, fits.table.runs.sum(), *counts, len(marked())]]))


MODEL = """
import time
from backsolve import Parameter, Problem

def log_and_nap(path='calls'):
    with open(path, "a") as file:
        file.write("x")
    time.sleep(0.003)

def model(params, case):
    log_and_nap()
    a, b, c, d = params.values()
    load, z = case["load"], (d + 0.2 * a * b) * (1 + 0.1 * case["hidden"])
    return {"w": a * load / (b + load), "x": b * c + 0.3 * a, "y": c**1.5 / d + load, "z": z}

parameters = dict.fromkeys("abcd", Parameter(0.5, 4, log=True))
problem = Problem(model, parameters, dict.fromkeys("wxyz", "2%"), context=["load"])
"""


def kills():
    with tempfile.TemporaryDirectory() as name:
        folder, moments, killed = Path(name), random.Random(0), 0
        (folder / "model.py").write_text(MODEL)
        pd.DataFrame(cohort(CASES)).to_csv(folder / "cases.csv", index=False)
        fit, calls = [*COMMAND, "fit", "model.py:problem", "cases.csv", "--out"], folder / "calls"
        subprocess.run([*fit, "whole"], cwd=folder, check=True, **QUIET)
        unbroken = calls.stat().st_size
        for _ in range(20):
            due = calls.stat().st_size + moments.randint(1, unbroken // 20)
            with subprocess.Popen([*fit, "broken"], cwd=folder, **QUIET) as job:
                while calls.stat().st_size < due and job.poll() is None:
                    time.sleep(0.002)
                time.sleep(moments.uniform(0, 0.02))
                job.kill()
            killed += job.returncode != 0
        subprocess.run([*fit, "broken"], cwd=folder, check=True, **QUIET)
        tables = {(folder / out / "fits.csv").read_bytes() for out in ("whole", "broken")}
        row = [killed, unbroken, calls.stat().st_size - 2 * unbroken, len(tables) == 1]
    header = ["Kills", "Runs, unbroken", "Runs repeated", "fits.csv is the same, byte for byte"]
    publish("kills", table(header, [row]))


def timed_commands(folder):
    (folder / "model.py").write_text(MODEL.replace("log_and_nap()\n", "\n"))
    problem, file, cases = (
        f"{folder}/model.py:problem",
        folder / "c.csv",
        pd.DataFrame(cohort(10_010)),
    )
    if (patients := DATA / "patients" / "harrod.csv").exists():
        cost_of("check", "circulation")  # Compiles its kernels.
        fit = ["fit", "circulation", patients, "--out", folder / "patients"]
        yield from [["fit, the 84 patients", *cost_of(*fit)], ["... again", *cost_of(*fit)]]
    cases[:200].to_csv(file, index=False)
    for runs in (200, 2000):
        train = ["train", problem, file, "--runs", runs, "--out", folder / f"{runs}.agent"]
        yield from [[f"train, {runs:,} runs", *cost_of(*train)], ["... again", *cost_of(*train)]]
    for count in (1000, 10_000):
        fit = ["fit", problem, file, "--out", folder / str(count)]
        cases[:count].to_csv(file, index=False)
        yield from [[f"fit, {count:,} cases", *cost_of(*fit)], ["... again", *cost_of(*fit)]]
        cases[: count + 10].to_csv(file, index=False)
        yield ["... with 10 more", *cost_of(*fit)]


def commands():
    rows = []
    with tempfile.TemporaryDirectory() as folder:
        for row in timed_commands(Path(folder)):
            rows.append(row)
            publish("commands", table(["Command", "Seconds", "CPU seconds", "Peak MB"], rows))


def main(only=()):
    for part in (overhead, kills, faults, scaling, commands):
        if part.__name__ in only or not only:
            part()


if __name__ == "__main__":
    main(sys.argv[1:])
