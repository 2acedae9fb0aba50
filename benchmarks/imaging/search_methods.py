"""Ways to spend the same forward solves, on the same random earths."""

from collections import defaultdict
from dataclasses import replace
from functools import partial
from itertools import cycle, islice

import numpy as np
from scipy.stats import gmean

from backsolve.imaging.local.solver import invert_locally
from backsolve.imaging.search.blend import Blend
from backsolve.imaging.search.candidate import Candidate
from backsolve.imaging.search.job import finish
from backsolve.imaging.search.loop import carry_out, run_loop
from backsolve.imaging.search.lore import Lore
from backsolve.imaging.search.mosaic import Mosaic
from backsolve.imaging.search.published import Published, descend
from backsolve.imaging.search.site import Site
from backsolve.imaging.search.structural import Structural
from backsolve.imaging.section import Section
from benchmarks.imaging.lines import section_error
from benchmarks.imaging.search_truth import fresh_earths
from benchmarks.pages import publish, table

EARTHS, BUDGET = 30, 200
OPENING = [
    "smooth",
    "two layers",
    "outline bodies",
    "outline a stack",
    "outline plumes",
    "sharpen",
    "three layers",
]
REFRAIN = ["add body", "split down", "drape", "add plume", "shake", "fault", "prune", "roughen"]


class Restarts(Published):
    """Every model starts from the usual starting model, shaken."""

    def choose(self, count, epsilon, rng):
        first = self.population[0]
        self.population = [replace(first, earth=replace(first.earth, model=first.earth.reference))]
        return super().choose(count, epsilon, rng)


class RandomMoves(Structural):
    def choose(self, count, epsilon, rng):
        self.table.values[:] = 1
        return super().choose(count, 1.0, rng)


class FixedChain(Structural):
    """Each move in its turn, on the best earth that it suits."""

    def __init__(self, *args, **options):
        super().__init__(*args, **options)
        self.chain = iter([*OPENING, *islice(cycle(REFRAIN), 1000)])

    def choose(self, count, epsilon, rng):
        chosen = []
        while len(chosen) < count and (name := next(self.chain, None)):
            if suited := [venture for venture in self.options() if venture.name == name]:
                chosen.append(min(suited, key=lambda venture: venture.parent.cost))
                self.tried[chosen[-1].parent, name] += 1
        return chosen


def run(site, first, policy):
    policy.patience = BUDGET
    workers = partial(map, partial(carry_out, site))
    return run_loop(first, policy, workers, budget=BUDGET, rng=np.random.default_rng(0))


def sections(survey):
    inversion, lore = invert_locally(survey), Lore.read()
    site = Site.of(inversion)
    yield "local", Section(inversion, inversion.model)
    for name, policy in (("random restarts", Restarts), ("perturb", Published)):
        first = descend(site, Mosaic.plain(site), solves=1)
        outcome = run(site, first, policy(first))
        best = min(outcome.candidates, key=lambda candidate: candidate.cost)
        yield name, Section(inversion, best.model, name, history=outcome.history)
    first = Candidate.plain(site)
    for name, policy in (("random moves", RandomMoves), ("a fixed chain of moves", FixedChain)):
        outcome = run(
            site, first, policy(first, lore.values, readings=site.readings, budget=BUDGET)
        )
        yield name, finish(inversion, site, Blend.of(inversion, site, outcome, lore))
    outcome = run(
        site, first, Structural(first, lore.values, readings=site.readings, budget=BUDGET)
    )
    blend = Blend.of(inversion, site, outcome, lore)
    fine = {"grid": site.fine_canvas.grid}
    if blend.grid is not site.fine_canvas.grid:
        fine["reaches"] = np.array([site.refined(side) for side in blend.reaches])
    likeliest = min(outcome.candidates, key=lambda candidate: candidate.cost).spread_out(site)[0]
    yield (
        "learned moves, likeliest earth only",
        finish(inversion, site, replace(blend, model=likeliest, **fine)),
    )
    yield "the learned search", finish(inversion, site, blend)


def main():
    errors, solves = defaultdict(list), defaultdict(list)
    for survey, points in fresh_earths(EARTHS):
        for name, section in sections(survey):
            errors[name].append(section_error(section, *points))
            solves[name].append(section.summary()["forward_solves"])
    rows = []
    for name, own in errors.items():
        ratios = np.divide(own, errors["local"])
        behind = np.log(np.divide(own, errors["the learned search"]))
        lead = f"{100 * behind.mean():+.0f}% ± {100 * behind.std() / np.sqrt(len(behind) - 1):.0f}%"
        spent = round(np.mean(solves[name]))
        rows.append(
            (name, spent, float(gmean(ratios)), float(ratios.max()), lead if behind.any() else "")
        )
    header = (
        "Method",
        "Solves",
        "Error over local's",
        "Worst",
        "Log error less the learned search's",
    )
    publish("search-methods", table(header, rows))


if __name__ == "__main__":
    main()
