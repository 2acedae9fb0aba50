"""The planner's own time and memory on the circulation model, as the cases pile up."""

import pickle
from argparse import ArgumentParser
from dataclasses import replace
from time import process_time

import backsolve
from backsolve import models
from backsolve.calibration.agents.storage import to_bytes
from benchmarks import pages
from benchmarks.calibration.harness import show

PROBES = 100
REPEATS = 3


def own_time(problem, cases, agent):
    """The CPU seconds between one run's end and the next one's start, in all, and the runs."""
    starts, ends = [], []

    def timed(params, case):
        starts.append(process_time())
        outputs = problem.model(params, case)
        ends.append(process_time())
        return outputs

    backsolve.fit(replace(problem, model=timed), cases, agent=agent)
    return sum(starts[1:]) - sum(ends[:-1]), len(starts)


def main(arguments=()) -> None:
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("--cases", type=int, nargs="+", default=[0, 100, 1_000, 10_000])
    options = parser.parse_args(arguments)
    problem = models.circulation()
    cohort = models.synthetic_cases(problem, count=max(options.cases), rng=0)
    probes = models.synthetic_cases(problem, count=PROBES, rng=1)
    agents, agent, done = {}, None, 0
    for count in sorted(options.cases):
        if count > done:
            agent = backsolve.fit(problem, cohort[done:count], agent=agent).agent
        agents[count], done = agent, count

    # The same new patients for every agent, in turns, so that the machine's load falls on all.
    rounds = [
        [own_time(problem, probes, agent) for agent in agents.values()] for _ in range(REPEATS)
    ]
    rows = []
    for (count, agent), timings in zip(agents.items(), zip(*rounds, strict=True), strict=True):
        seconds, runs = min(timings)
        sizes = [len(pack(agent)) / 1e3 if agent else "" for pack in (pickle.dumps, to_bytes)]
        rows.append(
            [f"{count:,}", runs / PROBES, 1e3 * seconds / runs, 1e3 * seconds / PROBES, *sizes]
        )
    header = ["Cases fitted before", "Runs per case", "ms per run", "ms per case"]
    text = pages.table([*header, "Agent in memory, kB", "Agent file, kB"], rows)
    show("planner overhead", text, publish=options == parser.parse_args([]))


if __name__ == "__main__":
    main(None)
