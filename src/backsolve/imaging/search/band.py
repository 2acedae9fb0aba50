"""The 90% bounds: how far the truth may lie below and above a blend of earths.

Each reach is the root of a weighted sum of squared sources of doubt, taught on random earths.
"""

import numpy as np
from scipy import ndimage

from backsolve.arrays import Floats
from backsolve.imaging.search.ensemble import Ensemble
from backsolve.imaging.section import SEEN

# Earths that are little trusted still show what else the readings allow.
_LENIENCY = 0.25
# In the logarithm. The first is about the error of the physics; the second is for unseen ground.
_LEAST_REACH, _UNSEEN_REACH = 0.005, 0.7


def doubts_of(ensemble: Ensemble, trust: Floats) -> dict[str, Floats]:
    """Squares, each (2, cells): downwards and upwards."""
    grid, sides = ensemble.canvas.grid, np.array([[-1], [1]], np.float32)
    blend = (trust @ ensemble.means).astype(np.float32)
    apart = np.maximum(sides[:, None] * (ensemble.means - blend), 0) ** 2
    pictures = (sides * blend).reshape(2, *grid.shape)
    beside = ndimage.maximum_filter(pictures, (1, 3, 3)) - pictures

    # Mosaics have no doubt of their own, and blur what lies deep.
    loose = trust @ (ensemble.record.freedom / (ensemble.record.freedom + 50))
    lateral = pictures[1] - pictures[1].mean(axis=0)
    contrast = np.average(lateral.ravel() ** 2, weights=ensemble.visibility**2 + 1e-9)
    depth = np.tile(np.minimum(grid.depth / ensemble.canvas.reach, 1), grid.shape[0])
    doubts = {
        "within earths": trust @ ensemble.variances,
        "between trusted earths": trust @ apart,
        "between all earths": trust**_LENIENCY @ apart / np.sum(trust**_LENIENCY),
        "an edge a cell away": beside.reshape(2, -1) ** 2,
        "blurred contrast": contrast * loose**2 * depth,
    }
    return {name: np.broadcast_to(doubt, (2, grid.size)) for name, doubt in doubts.items()}


def reaches(ensemble: Ensemble, trust: Floats, weights: dict[str, float]) -> Floats:
    """(2, cells): from the section down to its lower bound, and up to its upper."""
    squares = sum(weights[name] * doubt for name, doubt in doubts_of(ensemble, trust).items())
    # Earths that agree on ground which no reading sees share an assumption, not knowledge.
    unseen = np.maximum(1 - ensemble.visibility / SEEN, 0)
    return np.sqrt(squares + _LEAST_REACH**2 + (_UNSEEN_REACH * unseen) ** 2)
