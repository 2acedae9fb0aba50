"""Runs to meet 40 cases of each family: the planner, untrained and trained, and its peers."""

import math
from argparse import ArgumentParser
from statistics import geometric_mean
from time import process_time
from typing import NamedTuple

import backsolve
from backsolve.calibration.cases import read_cohort
from benchmarks import pages
from benchmarks.calibration import peers
from benchmarks.calibration.families import FAMILIES
from benchmarks.calibration.families.family import Family
from benchmarks.calibration.harness import Counted, cached, show

CASES = 40
TRAINING_RUNS_PER_PARAMETER = 50
PEERS = [name for name in peers.PEERS if name != "Nelder-Mead"]


class Score(NamedTuple):
    runs: int
    met: int

    def __str__(self) -> str:
        return f"{self.runs:,} ({self.met})"


def budget(family: Family) -> int:
    return 50 * (len(family.problem.box) + 1)


def score_peer(peer: str, family: Family, seed: int) -> Score:
    rows = family.cases(CASES, seed)

    def compute():
        trials = [
            peers.solve(peer, family.problem, case, budget=budget(family), rng=[seed, number])
            for number, case in enumerate(read_cohort(family.problem, rows).cases)
        ]
        return sum(trial.runs for trial in trials), sum(trial.met for trial in trials)

    return Score(*cached((peer, rows, budget(family)), compute))


def score_planner(family: Family, seed: int, agent=None) -> Score:
    counted, began = Counted(family.problem), process_time()
    rows = family.cases(CASES, seed)
    fits = backsolve.fit(counted.problem, rows, agent=agent, budget=budget(family), rng=seed)
    score = Score(len(counted.calls), int((fits.table.status == "met").sum()))
    each = " ".join(map(str, fits.table.runs))
    print(f"{family.problem.name}: {score} in {process_time() - began:.1f} s: {each}", flush=True)
    return score


def train(family: Family, seed: int):
    """An agent trained on other specimens than those it will fit, and the runs that it cost."""
    counted = Counted(family.problem)
    runs = TRAINING_RUNS_PER_PARAMETER * len(family.problem.box)
    agent = backsolve.train(counted.problem, family.cases(CASES, seed + 1000), runs=runs, rng=seed)
    return agent, len(counted.calls)


def peer_table(rivals) -> str:
    rows = [
        [name, len(FAMILIES[name].problem.box), FAMILIES[name].traits, *scores.values()]
        for name, scores in rivals.items()
    ]
    return pages.table(["Family", "Parameters", "Kind", *PEERS], rows)


def planner_table(rivals, seed: int, *, trained: bool) -> str:
    header = ["Family", "Best peer", "Most met by a peer", "Planner", "Times fewer runs"]
    rows, ratios = [], []
    for name, scores in rivals.items():
        agent, cost = train(FAMILIES[name], seed) if trained else (None, 0)
        ours, best = score_planner(FAMILIES[name], seed, agent), min(scores.values())
        ratios.append(best.runs / ours.runs)
        rows.append([name, best, max(score.met for score in scores.values()), ours, ratios[-1]])
        if trained:
            saving = (best.runs - ours.runs) / CASES
            rows[-1] += [cost, math.ceil(cost / saving) if saving > 0 else "never"]
    if trained:
        header += ["Training runs", "Cases to break even"]
    verdict = f"Geometric mean: {geometric_mean(ratios):.2f} times fewer. Least: {min(ratios):.2f}."
    return f"{pages.table(header, rows)}\n\n{verdict}"


def main(arguments=()) -> None:
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("families", nargs="*", help=f"of {', '.join(FAMILIES)}")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--only", choices=["peers", "untrained", "trained"])
    options = parser.parse_args(arguments)
    publish = not options.families and options.seed == 0
    rivals = {
        name: {peer: score_peer(peer, FAMILIES[name], options.seed) for peer in PEERS}
        for name in options.families or FAMILIES
    }
    if options.only in (None, "peers"):
        show("suite peers", peer_table(rivals), publish=publish)
    for stage in ("untrained", "trained"):
        if options.only in (None, stage):
            text = planner_table(rivals, options.seed, trained=stage == "trained")
            show(f"suite {stage}", text, publish=publish)


if __name__ == "__main__":
    main(None)
