"""How often the 90% intervals hold the truth, and their width beside a sampled posterior's."""

from argparse import ArgumentParser
from dataclasses import replace

import numpy as np

import backsolve
from backsolve import models
from backsolve.calibration.cases import read_cohort
from benchmarks import pages
from benchmarks.calibration.families import FAMILIES
from benchmarks.calibration.harness import cached, show

CASES, SAMPLED_CASES = 100, 8
STAGES = (1_000, 1_000, 6_000)
BEDSIDE = (
    "sbp_mmHg",
    "dbp_mmHg",
    "pa_sys_mmHg",
    "pa_dia_mmHg",
    "pcwp_mmHg",
    "co_L_min",
    "lvef_pct",
)
# A Markov chain is no reference where the posterior has separate peaks. The larger families take
# many minutes, since with this much noise few of their cases can be met.
NAMES = ["circulation", "brake", "reactor"]


def cohort(name: str, seed: int):
    """The problem, its cases with one tolerance of normal noise, and their true points."""
    rng = np.random.default_rng(seed)
    if name == "circulation":
        heart = models.circulation()
        problem = replace(
            heart, tolerances={output: heart.tolerances[output] for output in BEDSIDE}
        )
        patients = models.synthetic_cases(heart, count=CASES, truth=True, rng=rng)
        truths = problem.box.scale(patients[[f"true_{name}" for name in problem.box.names]])
        noise = rng.normal(size=(CASES, len(BEDSIDE))) * list(problem.tolerances.values())
        rows = (patients[list(BEDSIDE)] + noise).assign(hr_bpm=patients.hr_bpm).to_dict("records")
        return problem, rows, truths
    family = FAMILIES[name]
    truths = rng.random((CASES, len(family.problem.box)))
    return family.problem, family.measure(truths, rng, rng.normal), truths


def reference_interval(problem, case, truth, rng):
    """Metropolis sampling of the real model, with a prior that is uniform in the box.

    The chain starts at the truth. Its steps are shaped by the Jacobian there, then by its own past.
    """

    def residuals(point):
        outputs = problem.model(problem.box.named(point), case.inputs)
        return (np.array([outputs[name] for name in case.targets]) - measured) / noise

    measured = np.concatenate([target.measured for target in case.targets.values()])
    noise = np.concatenate([target.noise for target in case.targets.values()])
    size, misfit = len(truth), residuals(truth)
    nudges = np.diag(np.where(truth > 0.5, -0.02, 0.02))
    slopes = np.array([(residuals(truth + nudge) - misfit) / nudge.sum() for nudge in nudges])
    spread = np.linalg.inv(slopes @ slopes.T + 12 * np.eye(size))
    chain, energy = [truth], misfit @ misfit / 2
    for length in STAGES:
        steps = rng.multivariate_normal(np.zeros(size), spread * 2.38**2 / size, length)
        for step in steps * rng.choice([0.3, 1.0], (length, 1)):
            point = chain[-1] + step
            inside = point.min() >= 0 and point.max() <= 1
            proposed = np.sum(residuals(point) ** 2) / 2 if inside else np.inf
            accepted = proposed - energy < rng.exponential()
            chain.append(point if accepted else chain[-1])
            energy = proposed if accepted else energy
        spread = 0.8 * np.cov(chain, rowvar=False) + 0.2 * spread
    return np.quantile(chain, [0.05, 0.95], axis=0)


def measure(name: str, seed: int) -> list:
    problem, rows, truths = cohort(name, seed)
    # Evenly spaced through the cohort, so that the agent's early cases count too.
    sampled = np.linspace(0, CASES - 1, SAMPLED_CASES).astype(int)
    cases, rng = read_cohort(problem, rows).cases, np.random.default_rng(seed)

    def reference_widths():
        ends = np.array([reference_interval(problem, cases[n], truths[n], rng) for n in sampled])
        return (ends[:, 1] - ends[:, 0]).tolist()

    reference = np.array(cached((rows, STAGES, SAMPLED_CASES), reference_widths))
    row = [name, len(problem.box)]
    for goal in ("met", "best"):
        table = backsolve.fit(problem, rows, goal=goal, rng=seed).table
        low, high = (
            problem.box.scale(table[[parameter + end for parameter in problem.box.names]])
            for end in ("_low", "_high")
        )
        held = (low <= truths) & (truths <= high)
        width = float(np.median((high - low)[sampled] / reference))
        row += [f"{held.mean():.1%}", width, float(table.runs.mean())]
        print(name, goal, "held, by parameter:", held.mean(axis=0).round(2), flush=True)
    return row


def main(arguments=()) -> None:
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", help="circulation, or families of the suite")
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args(arguments)
    header = ["Model", "Parameters"]
    for goal in ("met", "best"):
        header += [f"`{goal}`: truth held", "Width over reference", "Runs per case"]
    rows = [measure(name, options.seed) for name in options.names or NAMES]
    show("intervals", pages.table(header, rows), publish=options == parser.parse_args([]))


if __name__ == "__main__":
    main(None)
