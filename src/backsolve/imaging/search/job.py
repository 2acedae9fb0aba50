"""From a local inversion to the section of a search."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import partial

import numpy as np

from backsolve.arrays import Floats
from backsolve.imaging.grid import Grid
from backsolve.imaging.local.inversion import Inversion
from backsolve.imaging.local.solver import invert_locally
from backsolve.imaging.search import windows
from backsolve.imaging.search.blend import SLACK, Blend
from backsolve.imaging.search.candidate import Candidate
from backsolve.imaging.search.loop import Order, Workers, carry_out, run_loop
from backsolve.imaging.search.lore import Lore
from backsolve.imaging.search.mosaic import Mosaic
from backsolve.imaging.search.polishing import polish
from backsolve.imaging.search.published import Published, descend
from backsolve.imaging.search.site import Site
from backsolve.imaging.search.structural import USUAL_BUDGET, Structural
from backsolve.imaging.section import Section
from backsolve.imaging.survey import Survey
from backsolve.running.pool import Placement
from backsolve.running.progress import Progress
from backsolve.running.threads import with_one_blas_thread

# Above this many entries in the Jacobian, the default budget falls, but to no less than half.
USUAL_SIZE = 4e6
# A plain inversion that varies by less than this share has nothing that could be sharpened.
FEATURELESS = 0.02


@with_one_blas_thread
def search(
    inversion: Inversion,
    *,
    method: str,
    budget: int | None,
    placement: Placement,
    seed: int,
    show: bool,
) -> Section:
    """method: "search" or "perturb". budget: the most forward solves of the loop."""
    site = Site.of(inversion)
    if method == "perturb":
        return _perturb(inversion, site, budget or _usual_budget(site), placement, seed, show)
    if pieces := windows.cut(inversion.survey.take(~inversion.rejected)):
        each = budget and budget // len(pieces)
        start = partial(_sample, site.canvas.grid, inversion.reference)
        invert = partial(invert_locally, start=start, limits=tuple(np.exp(inversion.limits)))
        with (
            placement.open(partial(_search_piece, invert, each, seed)) as pool,
            Progress("Searching the line, piece by piece", len(pieces), show=show) as progress,
        ):
            blends = []
            for blend in pool.map(pieces):
                blends.append(blend)
                progress.advance()
        return finish(inversion, site, windows.join(site, blends))
    return finish(inversion, site, _search_line(inversion, site, budget, placement, seed, show))


def finish(inversion: Inversion, site: Site, blend: Blend) -> Section:
    """The polished blend, or the plain inversion if only that explains the readings."""
    model, solves = blend.model, 0
    if blend.grid is site.fine_canvas.grid:
        model, solves = polish(site, model, blend.reaches.sum(axis=0), blend.chi2)
    band = model - blend.reaches[0], model + blend.reaches[1]
    history = replace(blend.history, other_solves=blend.history.other_solves + solves)
    found = Section(inversion, model, "search", band, history, blend.grid)
    plain = found.plain
    if found.status == "fitted" or (plain.status == "stalled" and found.chi2 < SLACK * plain.chi2):
        return found
    return Section(inversion, inversion.model, "search", history=history)


def _search_line(
    inversion: Inversion,
    site: Site,
    budget: int | None,
    placement: Placement,
    seed: int,
    show: bool,
) -> Blend:
    budget = _usual_budget(site) if budget is None else budget
    first, lore = Candidate.plain(site), Lore.read()
    policy = Structural(first, lore.values, readings=site.readings, budget=budget)
    if np.ptp(site.plain[site.visibility >= site.visibility.max() / 2]) < FEATURELESS:
        policy.patience = 0
    with _workers(site, placement, budget, show) as workers:
        outcome = run_loop(first, policy, workers, budget=budget, rng=np.random.default_rng(seed))
    return Blend.of(inversion, site, outcome, lore)


@with_one_blas_thread
def _search_piece(
    invert: Callable[[Survey], Inversion], budget: int | None, seed: int, piece: Survey
) -> Blend:
    inversion = invert(piece)
    return _search_line(inversion, Site.of(inversion), budget, Placement(), seed, show=False)


def _sample(grid: Grid, model: Floats, x: Floats, z: Floats) -> Floats:
    return np.exp(grid.interpolate(model, x, grid.elevation(x) - z))


def _perturb(
    inversion: Inversion, site: Site, budget: int, placement: Placement, seed: int, show: bool
) -> Section:
    first, rng = descend(site, Mosaic.plain(site), solves=1), np.random.default_rng(seed)
    with _workers(site, placement, budget, show) as workers:
        outcome = run_loop(first, Published(first), workers, budget=budget, rng=rng)
    best = min(outcome.candidates, key=lambda candidate: candidate.cost)
    return Section(inversion, best.model, "perturb", history=outcome.history)


def _usual_budget(site: Site) -> int:
    size = site.readings * site.canvas.grid.size
    return int(round(USUAL_BUDGET * np.clip(np.sqrt(USUAL_SIZE / size), 0.5, 1), -1))


@contextmanager
def _workers(site: Site, placement: Placement, budget: int, show: bool) -> Iterator[Workers]:
    with (
        placement.open(partial(carry_out, site)) as pool,
        Progress("Searching", budget, show=show) as progress,
    ):

        def work(orders: list[Order]) -> Iterator[Candidate]:
            for child in pool.map(orders):
                progress.update(progress.done + child.solves, "forward solves")
                yield child

        yield work
