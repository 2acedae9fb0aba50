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
    """Damped Gauss-Newton on the relative errors of the potential and of its gradient."""
    distance = np.logspace(0, doublings, 5 * count, base=2)[:, None]
    start = np.linspace(math.log(0.4) - doublings * math.log(2), math.log(2), count)
    logs = np.concatenate([start, start + math.log(2 / math.pi * (start[1] - start[0]))])

    def errors(logs: Floats) -> tuple[Floats, Floats]:
        phase, weight = distance * np.exp(logs[:count]), distance * np.exp(logs[count:])
        potential, gradient = weight * k0(phase), weight * phase * k1(phase)
        slopes = np.block([[-gradient, potential], [-(phase**2) * potential, gradient]])
        return slopes[:, count:].sum(axis=1) - 1, slopes

    error, slopes = errors(logs)
    damping = 1e-3
    for _ in range(16):
        normal = slopes.T @ slopes + damping * np.eye(2 * count)
        trial = logs - np.linalg.solve(normal, slopes.T @ error)
        trial_error, trial_slopes = errors(trial)
        if trial_error @ trial_error < error @ error:
            logs, error, slopes, damping = trial, trial_error, trial_slopes, damping / 5
        else:
            damping *= 10
    order = np.argsort(logs[:count])
    return np.exp(logs[:count][order]), np.exp(logs[count:][order])
