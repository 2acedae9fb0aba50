"""The sum over wavenumbers that turns 2D potentials into those of a point source."""

import math
from functools import lru_cache

import numpy as np
from scipy.special import k0, k1

from backsolve.arrays import Floats


def choose_wavenumbers(nearest: float, farthest: float, density: float) -> tuple[Floats, Floats]:
    """Wavenumbers k and positive weights w with sum(w K0(k r)) = 1 / r between two distances.

    `density` is the number of wavenumbers for each doubling of distance.
    """
    doublings = max(math.ceil(2 * math.log2(farthest / nearest)) / 2, 3)
    wavenumbers, weights = _fit_rule(doublings, round(density * (doublings + 2)))
    return wavenumbers / nearest, weights / nearest


@lru_cache
def _fit_rule(doublings: float, count: int) -> tuple[Floats, Floats]:
    """Damped Gauss-Newton on the relative errors of the potential and of its gradient.

    Only the wavenumbers are searched for; the weights that suit them are a linear fit.
    """
    distance = np.logspace(0, doublings, 5 * count, base=2)[:, None]
    ones = np.ones(2 * len(distance))

    def fit(logs: Floats) -> tuple[Floats, Floats, Floats]:
        phase = distance * np.exp(logs)
        potential, gradient = distance * k0(phase), distance * phase * k1(phase)
        basis, triangle = np.linalg.qr(np.vstack([potential, gradient]))
        weights = np.linalg.solve(triangle, ones @ basis)
        slopes = np.vstack([gradient, phase**2 * potential]) * weights
        return weights, basis @ (ones @ basis) - 1, slopes - basis @ (basis.T @ slopes)

    # The best rules are nearly geometric, with a wider first gap.
    places = np.append(0, np.arange(1, count) + 0.4)
    lowest, highest = 0.42 / 2**doublings, 4 * count / (doublings + 2)
    logs = math.log(lowest) + math.log(highest / lowest) * places / places[-1]
    weights, errors, slopes = fit(logs)
    damping = 1.0
    for _ in range(12):
        normal = slopes.T @ slopes + damping * (errors @ errors) * np.eye(count)
        trial = logs + np.linalg.solve(normal, slopes.T @ errors)
        fitted = fit(trial)
        if fitted[1] @ fitted[1] < errors @ errors and (fitted[0] > 0).all():
            logs, (weights, errors, slopes), damping = trial, fitted, damping / 2
        else:
            damping *= 5
    return np.exp(np.sort(logs)), weights[logs.argsort()]
