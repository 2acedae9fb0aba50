"""90% intervals of a Gaussian likelihood inside the box, by expectation propagation."""

import numpy as np

from backsolve.arrays import Floats
from backsolve.calibration.agents.inference.coordinates import Coordinates

SWEEPS = 4
GRID = np.linspace(0, 1, 81)


def intervals(
    coordinates: Coordinates, place: Floats, precision: Floats, gradient: Floats
) -> tuple[Floats, Floats]:
    """The ends, as points. Without a prior, a parameter is uniform in the problem's box.

    Each parameter's bounds are replaced by the Gaussian that has the same effect on its mean and
    variance. The interval then comes from its own true bounds and the others' Gaussians.
    """
    precision = precision + np.diag(coordinates.prior_precision + 1e-13 * precision.diagonal())
    # Everything is measured from `place`. Uniform points are exponentially distributed places.
    shift = coordinates.prior_precision * (coordinates.prior_mean - place) - gradient
    shift += coordinates.span
    site_precision, site_shift = np.full(len(place), 12.0), 12 * (0.5 - place)
    for _ in range(SWEEPS):
        covariance = np.linalg.inv(precision + np.diag(site_precision))
        variance = np.maximum(covariance.diagonal(), 1e-300)
        others_precision = np.maximum(1 / variance - site_precision, 1e-6)
        others_shift = covariance @ (shift + site_shift) / variance - site_shift
        steps, density = _marginals(place, others_precision, others_shift)
        mean = (steps * density).sum(axis=1)
        spread = ((steps - mean[:, None]) ** 2 * density).sum(axis=1) + 1e-300
        wanted = np.maximum(1 / spread - others_precision, 1e-3)
        wanted_shift = mean * (wanted + others_precision) - others_shift
        site_precision += 0.85 * (wanted - site_precision)
        site_shift += 0.85 * (wanted_shift - site_shift)
    shares = density.cumsum(axis=1) - density / 2
    ends = np.array([np.interp([0.05, 0.95], *row) for row in zip(shares, steps, strict=True)])
    return coordinates.point(place + ends[:, 0]), coordinates.point(place + ends[:, 1])


def _marginals(place: Floats, precision: Floats, shift: Floats) -> tuple[Floats, Floats]:
    """A grid over the bulk of each truncated Gaussian, and the mass at its nodes."""
    mode = np.clip(shift / precision, -place, 1 - place)
    rise = shift - precision * mode
    reach = 24 / (np.abs(rise) + np.sqrt(rise**2 + 24 * precision))
    low, high = np.maximum(-reach, -place - mode), np.minimum(reach, 1 - place - mode)
    nodes = low[:, None] + (high - low)[:, None] * (GRID[1:] + GRID[:-1]) / 2
    density = np.exp(nodes * (rise[:, None] - precision[:, None] * nodes / 2))
    return mode[:, None] + nodes, density / density.sum(axis=1, keepdims=True)
