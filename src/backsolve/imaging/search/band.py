"""The 90% bounds: how far the truth may lie below and above a blend of earths.

Each reach is the root of a weighted sum of squared sources of doubt, taught on random earths.
"""

import numpy as np
from scipy import ndimage

from backsolve.arrays import Floats
from backsolve.imaging.search.ensemble import Ensemble

# Earths that are little trusted still show what else the readings allow.
_LENIENCY = 0.25


def doubts_of(ensemble: Ensemble, trust: Floats) -> dict[str, Floats]:
    """Squares, each (2, cells): downwards and upwards."""
    grid, reach = ensemble.canvas.grid, ensemble.canvas.reach
    blend = trust @ ensemble.means
    sides = np.array([-1, 1], np.float32)[:, None]
    apart = np.maximum(sides[:, None] * (ensemble.means - blend.astype(np.float32)), 0) ** 2
    lenient = trust**_LENIENCY / np.sum(trust**_LENIENCY)
    dissent, wide_dissent = trust @ apart, lenient @ apart
    own = trust @ ensemble.variances
    seen = ensemble.visibility**2 + 1e-9
    usual = seen @ (own + dissent.sum(axis=0)) / seen.sum()
    loose = trust @ (ensemble.record.freedom / (ensemble.record.freedom + 50))
    contrast = np.cov(
        blend - np.tile(blend.reshape(grid.shape).mean(0), grid.shape[0]), aweights=seen
    )
    depth = np.tile(np.minimum(grid.depth / reach, 1), grid.shape[0])

    def nearby(cells: int) -> Floats:
        """How far the section itself goes that way within so many cells, which grow with depth."""
        pictures = (sides * blend).reshape(2, *grid.shape)
        extreme = ndimage.maximum_filter(pictures, (1, 2 * cells + 1, 2 * cells + 1))
        return np.asarray((extreme - pictures).reshape(2, -1) ** 2)

    def spread(squares: Floats) -> Floats:
        pictures = squares.reshape(-1, *grid.shape)
        return np.asarray(ndimage.gaussian_filter(pictures, (0, 5, 3)).reshape(squares.shape))

    close, further = nearby(1), nearby(4)
    doubts = {
        "within earths": own,
        "within earths, nearby": spread(own),
        "between earths": dissent,
        "between earths, the other way": dissent[::-1],
        "between earths, nearby": spread(dissent.sum(axis=0)),
        "between all earths": wide_dissent,
        "between all earths, nearby": spread(wide_dissent.sum(axis=0)),
        "an edge a cell away": close,
        "an edge further away": further,
        "an edge further away, in depth": further * depth,
        "an edge further away, if loosely drawn": further * loose,
        "usual doubt": usual,
        "usual doubt, in depth": usual * depth**2,
        "usual doubt, where unseen": usual * (1 - ensemble.visibility) ** 2,
        "contrast, if loosely drawn": contrast * loose**2 * depth,
        "contrast, where unseen": contrast * (1 - ensemble.visibility) ** 2,
        "loosely drawn": 0.01 * loose**2,
        "in depth": 0.01 * depth**2,
        "where unseen": 0.01 * (1 - ensemble.visibility) ** 2,
        "anywhere": 0.01,
    }
    return {name: np.broadcast_to(doubt, (2, grid.size)) for name, doubt in doubts.items()}


def reaches(ensemble: Ensemble, trust: Floats, weights: dict[str, float]) -> Floats:
    """(2, cells): from the section down to its lower bound, and up to its upper."""
    return np.sqrt(sum(weights[name] * doubt for name, doubt in doubts_of(ensemble, trust).items()))
