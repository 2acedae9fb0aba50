"""The one earth, with its bounds, that stands for all that a search found."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from backsolve.arrays import Floats
from backsolve.imaging.grid import Grid
from backsolve.imaging.history import History
from backsolve.imaging.local.inversion import Inversion
from backsolve.imaging.search.band import reaches
from backsolve.imaging.search.ensemble import Ensemble
from backsolve.imaging.search.loop import Outcome
from backsolve.imaging.search.lore import Lore
from backsolve.imaging.search.mosaic import Mosaic
from backsolve.imaging.search.site import Site
from backsolve.imaging.search.trust import trust
from backsolve.imaging.section import DEVIATIONS_FOR_90_PERCENT

# A blend may fit this much worse than its earths do, but no worse than both the plain inversion
# and this chi².
SLACK, GOOD_CHI2 = 1.06, 1.1
# Mosaics all share one blur and seem to agree. Past this share of the trust, the bounds widen
# towards the local inversion's.
FEW_MOSAICS = 0.25
# Past this share there is no outline to draw, and finer cells would only spoil the mosaics' fit.
ONLY_MOSAICS = 0.97


@dataclass(frozen=True, eq=False)
class Blend:
    """model, visibility: per cell of `grid`. reaches: (2, cells), down and up to the bounds.

    chi2: how well it ought to fit.
    """

    grid: Grid
    model: Floats
    visibility: Floats
    reaches: Floats
    chi2: float
    history: History

    @classmethod
    def of(cls, inversion: Inversion, site: Site, outcome: Outcome, lore: Lore) -> Self:
        ensemble = Ensemble.of(site, outcome.candidates)
        shares, chi2 = trust(ensemble.record, lore.trust), ensemble.record.chi2
        down_and_up = reaches(ensemble, shares, lore.band)
        cells = shares @ [isinstance(candidate.earth, Mosaic) for candidate in outcome.candidates]
        if cells > FEW_MOSAICS:
            linearised = DEVIATIONS_FOR_90_PERCENT * site.refined(inversion.deviation())
            down_and_up = np.maximum(
                down_and_up, linearised * np.interp(cells, [FEW_MOSAICS, 1], [0, 1])
            )
        goal = min(SLACK * np.exp(shares @ np.log(chi2 + 1e-9)), max(chi2[0], GOOD_CHI2))
        if cells > ONLY_MOSAICS:
            model = shares @ np.array([candidate.model for candidate in outcome.candidates])
            coarse = np.array([site.coarsened(side) for side in down_and_up])
            return cls(site.canvas.grid, model, site.visibility, coarse, goal, outcome.history)
        grid, model = site.fine_canvas.grid, shares @ ensemble.means
        return cls(grid, model, ensemble.visibility, down_and_up, goal, outcome.history)
