"""Runs that fail: now and then by chance, or always in some region."""

from dataclasses import dataclass

import numpy as np

from backsolve.arrays import Flags, Floats

NARROW = 2e-3


@dataclass
class Reliability:
    """How often a failed run has succeeded when tried again."""

    failures: int = 0
    retries: int = 0
    recoveries: int = 0

    @property
    def attempts(self) -> int:
        """How many more tries a place deserves after a failure."""
        if self.recoveries and self.recoveries > 0.2 * self.retries:
            return 3
        # Even if failures have always been final, that is put to the test now and then.
        return int(
            self.retries < 3 or self.failures % 8 == 0 or self.recoveries > 0.1 * self.retries
        )


def fence(centre: Floats, good: Floats, bad: Floats) -> tuple[Floats, float] | None:
    """A plane between nearby places that ran and that failed, as (normal, limit).

    It lies midway, so that each step halves the gap, until the gap is not worth more failures.
    """
    if not len(bad):
        return None
    bad, good = _nearest(bad - centre, 3 * len(centre)), _nearest(good - centre, 5 * len(centre))
    normal, near, far = _parting(good, bad)
    limit = (near + far) / 2 if far - near > NARROW else near - 0.01 * (far - near)
    return normal, float(normal @ centre + limit)


def _parting(good: Floats, bad: Floats) -> tuple[Floats, float, float]:
    """A direction, how far along it the good steps reach, and where the bad ones begin."""
    from scipy.optimize import nnls

    # Most models fail beyond some value of one parameter, so that is the first guess.
    size, unit = bad.shape[1], float(np.linalg.norm(bad[0])) + 1e-300
    axes = np.vstack([np.eye(size), -np.eye(size)])
    nears, fars = (good @ axes.T).max(axis=0), (bad @ axes.T).min(axis=0)
    if len(bad) > 1 and (fars - nears)[axis := np.argmax(fars - nears)] > 0:
        return axes[axis], nears[axis], fars[axis]
    while len(bad) > 1:
        # The closest points of the two convex hulls; the heavy rows make each a weighted mean.
        sides = np.repeat(np.eye(2), [len(bad), len(good)], axis=1)
        matrix = np.vstack([np.vstack([bad, -good]).T / unit, 1e3 * sides])
        right = np.append(np.zeros(size), [1e3, 1e3])
        normal = matrix[:-2] @ nnls(matrix, right, maxiter=50 * matrix.shape[1])[0]
        normal /= np.linalg.norm(normal) + 1e-300
        near, far = (good @ normal).max(), (bad @ normal).min()
        if far > near + 1e-4 * unit:
            return normal, near, far
        bad, good = bad[: len(bad) // 2], good[: len(good) // 2 + 1]
    return bad[0] / unit, 0.0, unit


def looks_safe(places: Floats, good: Floats, bad: Floats) -> Flags:
    """Whether each place is nearer to one that ran than to any that failed."""
    if not len(bad) or not len(good):
        return np.ones(len(places), dtype=bool)
    return clearance(places, good) < clearance(places, bad)


def clearance(places: Floats, others: Floats) -> Floats:
    """The distance from each place to the nearest of the others."""
    return np.linalg.norm(places[:, None] - others, axis=2).min(axis=1, initial=np.inf)


def _nearest(steps: Floats, count: int) -> Floats:
    return steps[np.argsort(np.linalg.norm(steps, axis=1), kind="stable")[:count]]
