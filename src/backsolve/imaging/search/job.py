"""From a local inversion to the section of a search."""

from functools import partial

import numpy as np

from backsolve.imaging.local.inversion import Inversion
from backsolve.imaging.search.candidate import Candidate
from backsolve.imaging.search.ensemble import Ensemble
from backsolve.imaging.search.loop import carry_out, run_loop
from backsolve.imaging.search.mosaic import Mosaic
from backsolve.imaging.search.moves import MOVES
from backsolve.imaging.search.polishing import polish
from backsolve.imaging.search.published import Published, descend
from backsolve.imaging.search.site import Site
from backsolve.imaging.search.structural import STATES, Structural
from backsolve.imaging.section import Section
from backsolve.running.pool import Placement
from backsolve.running.threads import with_one_blas_thread

METHODS = ("search", "perturb")
DEFAULT_BUDGET = 300


@with_one_blas_thread
def search(
    inversion: Inversion,
    *,
    method: str = "search",
    budget: int | None = None,
    placement: Placement | None = None,
    seed: int = 0,
    show: bool = False,
) -> Section:
    site, rng = Site.of(inversion), np.random.default_rng(seed)
    budget = budget or DEFAULT_BUDGET
    with (placement or Placement()).open(partial(carry_out, site)) as pool:
        if method == "perturb":
            first = descend(site, Mosaic.plain(site), solves=1)
            outcome = run_loop(first, Published(first), pool.map, budget=budget, rng=rng)
            best = min(outcome.candidates, key=lambda candidate: candidate.cost)
            return Section(inversion, best.model, method, history=outcome.history)
        first = Candidate.plain(site)
        values = np.outer(np.tile([1, 0.6, 0.35, 0.15], len(STATES) // 4), np.ones(len(MOVES)))
        values[:4] = 1
        policy = Structural(first, 0.03 * values)
        outcome = run_loop(first, policy, pool.map, budget=budget, rng=rng)
    ensemble = Ensemble.of(site, outcome.candidates)
    trust = np.exp((ensemble.record.costs.min() - ensemble.record.costs) / 15)
    trust /= trust.sum()
    blend = trust @ ensemble.means
    doubt = np.sqrt(trust @ (ensemble.variances + (ensemble.means - blend) ** 2))
    chi2 = min(1.05 * trust @ ensemble.record.chi2, max(first.chi2, 1.08))
    model, _ = polish(site, blend, doubt, chi2)
    band = model - 1.645 * doubt, model + 1.645 * doubt
    return Section(inversion, model, method, band, outcome.history, site.fine_canvas.grid)
