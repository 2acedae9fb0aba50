"""How much each earth of a search counts in the section.

The evidence alone would stake everything on one earth, and ranks their accuracy poorly. So the
weights are a softmax of signs that can be seen without the truth, and are taught on random earths.
"""

import numpy as np
from scipy.special import softmax

from backsolve.arrays import Floats
from backsolve.imaging.search.ensemble import Record
from backsolve.imaging.search.kinds import KINDS

# The costs are tempered by this much to find the earths that others are compared with.
_CONSENSUS = 30.0


def signs_of(record: Record) -> dict[str, Floats]:
    """Per candidate. None depends on the physics, a unit or a length."""
    gap = record.costs - record.costs.min()
    chi2 = np.maximum(record.chi2, 0.05)
    likely = softmax(-gap / _CONSENSUS)
    scale = np.sqrt(likely @ record.distances[0] ** 2) + 1e-3
    distances = record.distances / scale
    remoteness = np.sqrt(distances**2 @ likely)
    misfit = np.log(chi2 / min(chi2[gap.argmin()], max(chi2[0], 1)))
    pictured = record.units == 0
    return {
        "log of the gap in cost": np.log1p(gap / 3),
        "log of a wide gap": np.log1p(gap / 60),
        "gap of a picture": pictured * np.log1p(gap / 10),
        "misfit": np.maximum(misfit, 0),
        "misfit beyond the plain one's": np.maximum(np.log(chi2 / max(chi2[0], 1)), 0),
        "log freedom": np.log1p(record.freedom),
        "log of its features": np.log1p(record.units),
        "own doubt": np.minimum(record.doubt / scale, 2),
        "distance from the plain one": np.minimum(distances[0], 3),
        "distance from the likeliest": np.minimum(remoteness, 3),
        "crowding": np.log(np.exp(-((distances / 0.3) ** 2)).sum(axis=1)),
    } | {kind: 1.0 * (record.kinds == number) for number, kind in enumerate(KINDS)}


def trust(record: Record, weights: dict[str, float]) -> Floats:
    """Shares that add up to one. A sign that has not been taught counts for nothing."""
    scores = sum(weights.get(name, 0) * sign for name, sign in signs_of(record).items())
    return np.asarray(softmax(scores))
