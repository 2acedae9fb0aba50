"""All the earths that a search found, side by side on the fine grid."""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
from scipy.spatial.distance import pdist, squareform

from backsolve.arrays import Floats, Integers
from backsolve.imaging.search.candidate import Candidate
from backsolve.imaging.search.canvas import Canvas
from backsolve.imaging.search.kinds import KINDS, kind_of
from backsolve.imaging.search.site import Site
from backsolve.imaging.search.sketch import Sketch


class Record(NamedTuple):
    """What can be told of each candidate without knowing the truth. The first is the plain one.

    units: how many outlines and washes it has. doubt: its own standard deviation.
    distances: (candidates, candidates). Both are root mean squares over the ground that is seen.
    """

    kinds: Integers
    costs: Floats
    chi2: Floats
    freedom: Floats
    units: Integers
    doubt: Floats
    distances: Floats
    readings: int

    def first(self, count: int) -> "Record":
        """As it was when the search had found only so many."""
        names = "kinds", "costs", "chi2", "freedom", "units", "doubt"
        columns = {name: getattr(self, name)[:count] for name in names}
        return self._replace(**columns, distances=self.distances[:count, :count])


@dataclass(frozen=True, eq=False)
class Ensemble:
    """means, variances: (candidates, cells of `canvas`). visibility: per cell."""

    record: Record
    means: Floats
    variances: Floats
    canvas: Canvas
    visibility: Floats

    @classmethod
    def of(cls, site: Site, candidates: list[Candidate]) -> Self:
        pictures = np.array([candidate.spread_out(site) for candidate in candidates], np.float32)
        means, variances = pictures.transpose(1, 0, 2)
        visibility = site.refined(site.visibility)
        seen = (visibility**2 + 1e-9) * site.fine_canvas.grid.areas
        seen /= seen.sum()
        earths = [candidate.earth for candidate in candidates]
        costs, chi2, freedom = np.array([(c.cost, c.chi2, c.freedom) for c in candidates]).T
        record = Record(
            np.array([KINDS.index(kind_of(earth)) for earth in earths]),
            costs,
            chi2,
            freedom,
            np.array([len(e.units + e.washes) if isinstance(e, Sketch) else 0 for e in earths]),
            np.sqrt(variances @ seen),
            squareform(pdist(means * np.sqrt(seen))),
            site.readings,
        )
        return cls(record, means, variances, site.fine_canvas, visibility)
