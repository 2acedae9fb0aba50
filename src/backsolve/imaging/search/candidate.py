"""An earth that has been refined against the readings."""

from dataclasses import dataclass
from typing import Self, TypeAlias

import numpy as np

from backsolve.arrays import Floats
from backsolve.imaging.search.mosaic import Mosaic
from backsolve.imaging.search.posterior import Posterior
from backsolve.imaging.search.refinement import refine_sketch
from backsolve.imaging.search.site import Site, chi2_of, surprise_of
from backsolve.imaging.search.sketch import Sketch

Earth: TypeAlias = Sketch | Mosaic
EARLY_ITERATIONS = 2
SMOOTH_SOLVES, SHARP_SOLVES = 5, 7
DRAWN_PAIRS = 12
# A sketch is checked on the fine grid if it is within this much of its rival, for each reading.
CONTENDER = 0.35
# It is checked again after so many iterations, until its cost changes by less than this.
BETWEEN_CHECKS, SMALL_CORRECTION = 5, 8.0


@dataclass(frozen=True, eq=False)
class Candidate:
    """cost: -2 log evidence; early_cost: the same after two iterations.

    freedom: how many of its numbers the readings determine. solves: what making it took.
    draws: plausible values of a sketch, one set to a row.
    offset: what the fine grid and the accurate physics add to the residuals of such an earth.
    """

    earth: Earth
    model: Floats
    chi2: float
    cost: float
    early_cost: float
    freedom: float
    solves: int
    draws: Floats | None = None
    offset: Floats | float = 0.0

    @classmethod
    def plain(cls, site: Site) -> Self:
        """The local inversion, from which a search sets out."""
        mosaic = Mosaic.plain(site)
        descent = mosaic.descent(site)
        cost, freedom = mosaic.evidence(descent)
        return cls(mosaic, mosaic.model, chi2_of(descent.residuals), cost, cost, freedom, 1)

    def spread_out(self, site: Site) -> tuple[Floats, Floats]:
        """Per fine cell, the mean and variance over earths like this that fit about as well."""
        if isinstance(self.earth, Mosaic) or self.draws is None:
            return site.refined(self.model), np.zeros(site.fine_canvas.grid.size)
        models = site.clip(self.earth.draw(site.fine_canvas, self.draws))
        return models.mean(axis=0), models.var(axis=0)


def refine(
    site: Site, earth: Earth, *, solves: int, rival: float, rng: np.random.Generator
) -> Candidate:
    """Iterate until converged, or roughly so if the cost stays far above the `rival`'s."""
    if isinstance(earth, Mosaic):
        return _refine_mosaic(
            site, earth, min(solves, SHARP_SOLVES if earth.sharp else SMOOTH_SOLVES)
        )
    costs: list[float] = []
    contender = rival + CONTENDER * site.readings
    for posterior in refine_sketch(Posterior.solved(site, earth)):
        costs.append(posterior.cost)
        due = len(costs) > BETWEEN_CHECKS and posterior.cost < contender
        if due or len(costs) >= solves - 1 or _has_settled(posterior, costs, rival):
            break
    spent = len(costs)
    if posterior.cost < contender:
        posterior, checks = _confirm(posterior, solves - spent, rival)
        spent += checks
    return Candidate(
        posterior.sketch,
        posterior.model,
        chi2_of(posterior.residuals),
        posterior.cost,
        costs[: EARLY_ITERATIONS + 1][-1],
        posterior.freedom,
        spent,
        posterior.draws(DRAWN_PAIRS, rng),
        posterior.site.offset,
    )


def _confirm(posterior: Posterior, solves: int, rival: float) -> tuple[Posterior, int]:
    """Check on the fine grid and refit, in turn. What is given back has always been checked."""
    best = checked = posterior.corrected()
    spent, setbacks = 1, 0
    while solves - spent >= 2 and setbacks < 2:
        costs: list[float] = []
        for moved in refine_sketch(checked):
            costs.append(moved.cost)
            out_of_solves = len(costs) > min(BETWEEN_CHECKS, solves - spent - 1)
            if out_of_solves or _has_settled(moved, costs, rival):
                break
        if len(costs) == 1:
            break
        checked, spent = moved.corrected(), spent + len(costs)
        gain = best.cost - checked.cost
        best = checked if gain > 0 else best
        setbacks += gain < 0
        if abs(gain) < SMALL_CORRECTION:
            break
    return best, spent


def _enough(cost: float, rival: float) -> float:
    return max(1.5, 0.1 * (cost - rival))


def _has_settled(posterior: Posterior, costs: list[float], rival: float) -> bool:
    enough = _enough(costs[-1], rival)
    if posterior.promise < enough and posterior.trait_gain < enough:
        return True
    return len(costs) >= 5 and costs[-4] - costs[-1] < 1.5 * enough


def _refine_mosaic(site: Site, mosaic: Mosaic, solves: int) -> Candidate:
    descent, surprises = mosaic.descent(site), []
    for _ in range(solves - 1):
        mosaic = mosaic.advanced(descent, solves - descent.solves)
        surprises.append(surprise_of(descent.residuals))
        if descent.solves >= solves:
            break
    cost, freedom = mosaic.evidence(descent)
    # The evidence is too dear to find twice, so its early value follows the misfit alone.
    early = cost + surprises[:EARLY_ITERATIONS][-1] - surprises[-1]
    chi2 = chi2_of(descent.residuals)
    return Candidate(mosaic, mosaic.model, chi2, cost, early, freedom, descent.solves)
