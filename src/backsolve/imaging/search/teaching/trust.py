"""Teach which earths to trust."""

import numpy as np
from scipy.optimize import minimize
from scipy.special import softmax

from backsolve.arrays import Floats
from backsolve.imaging.search.teaching.lesson import Lesson
from backsolve.imaging.search.trust import signs_of

# A section that is worse than the plain one loses a user's trust; this is the price of nearing it.
CAUTION, SAFE_RATIO = 60.0, 0.88
RIDGE = 2.0


def teach_trust(lessons: list[Lesson]) -> dict[str, float]:
    """The weights whose blends have the least error, at the end of a search and halfway."""
    examples = []
    for lesson in lessons:
        for count in (len(lesson.steps) + 1, len(lesson.steps) // 2 + 1):
            signs = signs_of(lesson.ensemble.record.first(count))
            examples.append((np.array(list(signs.values())), lesson.error_products[:count, :count]))

    def loss(weights: Floats) -> tuple[float, Floats]:
        total, slope = RIDGE * weights @ weights, 2 * RIDGE * weights
        for table, products in examples:
            shares = softmax(weights @ table)
            pulls = products @ shares
            ratio = np.sqrt(shares @ pulls)
            excess = max(ratio - SAFE_RATIO, 0)
            total += np.log(ratio + 0.2) + CAUTION * excess**2
            steepness = 1 / (ratio + 0.2) + 2 * CAUTION * excess
            slope += steepness * table @ (shares * (pulls - ratio**2)) / ratio
        return float(total), slope

    start = -np.eye(len(signs))[0]
    best = minimize(loss, start, jac=True, method="L-BFGS-B").x
    return dict(zip(signs, best.round(4).tolist(), strict=True))
