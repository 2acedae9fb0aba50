"""All the earths that a search found, side by side on the fine grid."""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
from scipy.spatial.distance import pdist, squareform

from backsolve.arrays import Floats, Integers
from backsolve.imaging.search.candidate import Candidate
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
        *columns, distances, readings = self
        return Record(*(c[:count] for c in columns), distances[:count, :count], readings)  # type: ignore


@dataclass(frozen=True, eq=False)
class Ensemble:
    """means, variances: (candidates, fine cells)."""

    record: Record
    means: Floats
    variances: Floats

    @classmethod
    def of(cls, site: Site, candidates: list[Candidate]) -> Self:
        means, variances = np.array([c.spread_out(site) for c in candidates]).transpose(1, 0, 2)
        seen = (site.refined(site.visibility) ** 2 + 1e-9) * site.fine_canvas.grid.areas
        seen /= seen.sum()
        earths = [candidate.earth for candidate in candidates]
        record = Record(
            np.array([KINDS.index(kind_of(earth)) for earth in earths]),
            *np.array([(c.cost, c.chi2, c.freedom) for c in candidates]).T,
            np.array([len(e.units + e.washes) if isinstance(e, Sketch) else 0 for e in earths]),
            np.sqrt(variances @ seen),
            squareform(pdist(means * np.sqrt(seen))),
            len(site.misfit.observed),
        )
        return cls(record, means, variances)
