"""Teach how wide the bounds must be."""

import numpy as np
from scipy.optimize import minimize

from backsolve.arrays import Floats
from backsolve.imaging.search.band import doubts_of
from backsolve.imaging.search.teaching.lesson import Lesson
from backsolve.imaging.search.trust import trust

# The chance that the truth lies beyond one bound.
TAIL = 0.05
EVERY_NTH_POINT = 7


def teach_band(lessons: list[Lesson], trust_weights: dict[str, float]) -> dict[str, float]:
    """The weights of the least interval score, in units of each earth's plain error."""
    tables, misses = [], []
    for lesson in lessons:
        shares = trust(lesson.ensemble.record, trust_weights)
        miss = lesson.truth - lesson.at_points(shares @ lesson.ensemble.means)
        unit = np.std(lesson.truth - lesson.at_points(lesson.ensemble.means[0])) + 0.02
        doubts = doubts_of(lesson.ensemble, shares)
        at_points = [
            np.concatenate([lesson.at_points(side) for side in d]) for d in doubts.values()
        ]
        tables.append(np.array(at_points)[:, ::EVERY_NTH_POINT] / unit**2)
        misses.append(np.concatenate([-miss, miss])[::EVERY_NTH_POINT] / unit)
    table, beyond = np.hstack(tables), np.concatenate(misses)

    def loss(roots: Floats) -> tuple[float, Floats]:
        reach = np.sqrt(roots**2 @ table + 1e-12)
        steepness = 1 - (beyond > reach) / TAIL
        score = np.mean(reach + np.maximum(beyond - reach, 0) / TAIL)
        return float(score), roots * (table @ (steepness / reach)) / len(beyond)

    best = minimize(loss, np.full(len(table), 0.3), jac=True, method="L-BFGS-B").x
    return dict(zip(doubts, (best**2).round(5).tolist(), strict=True))
