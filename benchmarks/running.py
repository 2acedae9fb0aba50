"""What the driver and its journal cost, and what more workers gain."""

import tempfile
import time
from pathlib import Path

import numpy as np
import psutil

import backsolve
from backsolve.calibration.agents.base import Agent, Episode, Finding
from benchmarks.pages import publish, table

CASES, WORKERS, NAP = 200, 16, 0.5
NAMES = ("a", "b", "c", "d")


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

    def begin(self, case, goal, budget, rng):
        return Guesses(case, rng)

    default_budget = default_training_runs = lessons = None


def overhead():
    problem, rows = problem_of(outputs), []
    for count, budget in ((200, 100), (5000, 3)):
        cases, row = cohort(count), [f"{count:,} cases of {budget} runs"]
        with tempfile.TemporaryDirectory() as folder:
            for out in (None, folder):
                began = time.perf_counter()
                fits = backsolve.fit(problem, cases, agent=Guesser(problem), budget=budget, out=out)
                row.append(1000 * (time.perf_counter() - began) / fits.table.runs.sum())
        rows.append(row)
    header = ["Job", "No folder (ms a run)", "Journal and all outputs (ms a run)"]
    publish("overhead", table(header, rows))


def timed_fit(on_call=lambda case: None, **where):
    """Seconds in all, seconds from the start of the first run, runs, and cases met."""
    with tempfile.TemporaryDirectory() as folder:
        starts = Path(folder) / "starts"

        def model(params, case):
            with starts.open("a") as file:
                print(time.time(), file=file)
            on_call(case)
            time.sleep(NAP)
            return outputs(params, case)

        began = time.time()
        fits = backsolve.fit(problem_of(model), cohort(CASES), **where)
        ended = time.time()
        calls = np.loadtxt(starts)
    return ended - began, ended - calls.min(), len(calls), int((fits.table.status == "met").sum())


def on_dask():
    from distributed import LocalCluster

    with (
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
    results = {"1 worker": timed_fit(), f"{WORKERS} local workers": timed_fit(workers=WORKERS)}
    results |= on_dask()
    _, alone, runs_alone, _ = results["1 worker"]
    rows = [
        [name, total, working, alone / working, runs, runs / runs_alone, met]
        for name, (total, working, runs, met) in results.items()
    ]
    header = ["Where", "Seconds", "From the first run", "Times sooner", "Runs", "Times the runs"]
    publish("scaling", table([*header, "Met"], rows))


def main():
    overhead()
    scaling()


if __name__ == "__main__":
    main()
