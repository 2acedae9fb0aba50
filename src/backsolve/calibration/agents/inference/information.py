"""How much the measurements say about the parameters, allowing for residuals that run together."""

import numpy as np
from scipy.special import stdtrit

from backsolve.arrays import Flags, Floats
from backsolve.calibration.agents.inference.trail import Trail

NORMAL_95 = 1.6448536269514722
CORRELATIONS = np.array([0, 0.2, 0.35, 0.5, 0.6, 0.7, 0.78, 0.85, 0.9, 0.94, 0.97, 0.99])
SHORTEST_SERIES = 10
LONG_SERIES, STRETCHES = 200, 12
# The gain in log likelihood for which residuals count as correlated.
SIGNIFICANT = 1.4
OPEN_SPREAD = 0.2
# A curve that fits better than this, in tolerances, has no noise to speak of. It is then given a
# little, or else the slightest error in a slope would pass for information.
NOISELESS, STAND_IN_NOISE = 1e-3, 0.05


def noise_weights(trail: Trail, misses: Floats, size: int) -> Floats:
    """One over each point's noise, in tolerances, after a fit of `size` parameters."""
    level = trail.noise_level(misses, size)
    level = level if level > NOISELESS else STAND_IN_NOISE
    return 1 / (trail.noise * np.where(trail.estimated, level, 1))


def information(
    trail: Trail, misses: Floats, slopes: Floats, weights: Floats
) -> tuple[Floats, Floats]:
    """The precision matrix of the place, and half the gradient of chi-square that goes with it."""
    residuals, jacobian = weights * misses, weights[:, None] * slopes
    hessian, gradient = jacobian.T @ jacobian, residuals @ jacobian
    if trail.lengths.max() == 1:
        return hessian, gradient
    # In this basis the Hessian is the identity, and directions that do nothing are left out.
    basis, sizes, axes = np.linalg.svd(jacobian, full_matrices=False)
    useful = sizes > 1e-9 * sizes[0]
    basis, to_place = basis[:, useful], sizes[useful, None] * axes[useful]
    pull = residuals @ basis
    residuals = residuals - basis @ pull
    scatter = np.zeros((len(pull), len(pull)))
    for block in range(len(trail.lengths)):
        rows = trail.blocks == block
        scatter += _scatter(basis[rows], residuals[rows], trail.estimated[rows][0], weights[rows])
    trusted = to_place.T @ np.linalg.pinv(scatter, hermitian=True)
    return trusted @ to_place, trusted @ pull


def undetermined(precision: Floats) -> Flags:
    """Which parameters could still be anywhere in much of the box, were it not for the bounds."""
    sizes, axes = np.linalg.eigh(precision)
    return axes**2 @ (1 / (np.maximum(sizes, 0) + 1)) > OPEN_SPREAD**2


def _scatter(basis: Floats, residuals: Floats, estimated: bool, weights: Floats) -> Floats:
    """The covariance of one target's pull on the fit: the filling of the sandwich estimator."""
    points = len(residuals)
    correlation = _correlation(basis, residuals) if points >= SHORTEST_SERIES else 0.0
    scatter = basis.T @ _correlated(basis, correlation)
    if not estimated:
        return scatter
    if (left := points - scatter.trace()) < 0.5:
        # Nothing is left over from which to estimate the noise, so it is taken as one tolerance.
        return scatter * np.mean(weights**2)
    freedom = max(left, 1)
    if correlation:
        # The doubt about the correlation then outweighs that about the residuals' size.
        freedom = max(points * (1 - correlation) / (2 + 2 * correlation), 3)
    if (residuals / weights) @ (residuals / weights) < left * NOISELESS**2:
        return scatter
    scatter *= residuals @ residuals / left * _widening(freedom)
    if points < LONG_SERIES:
        return scatter
    # Long records have slow swings and wet seasons that a first-order process does not describe.
    firsts = np.linspace(0, points, STRETCHES, endpoint=False).astype(int)
    pulls = np.add.reduceat(basis * residuals[:, None], firsts)
    excess = pulls.T @ pulls * STRETCHES / (STRETCHES - 1) * _widening(STRETCHES - 1) - scatter
    if excess.trace() < 0.7 * scatter.trace():
        return scatter
    sizes, axes = np.linalg.eigh(excess)
    return scatter + (axes * np.maximum(sizes, 0)) @ axes.T


def _widening(freedom: float) -> float:
    """The variance at which a normal 90% interval is as wide as Student's."""
    return float(stdtrit(freedom, 0.95) / NORMAL_95) ** 2


def _correlation(basis: Floats, residuals: Floats) -> float:
    """Of neighbouring errors, by restricted likelihood: fitting hides part of it."""
    directions, sizes, _ = np.linalg.svd(basis, full_matrices=False)
    columns = np.column_stack([directions[:, sizes > 0.3], residuals])
    freedom = len(residuals) - columns.shape[1] + 1
    if freedom < 4 or not residuals.any():
        return 0.0
    lagged, inner = columns[1:].T @ columns[:-1], columns[1:-1].T @ columns[1:-1]
    rho = CORRELATIONS[:, None, None]
    grams = columns.T @ columns - rho * (lagged + lagged.T) + rho**2 * inner
    whole, fitted = np.linalg.slogdet(grams)[1], np.linalg.slogdet(grams[:, :-1, :-1])[1]
    likelihood = (np.log1p(-(CORRELATIONS**2)) - fitted - freedom * (whole - fitted)) / 2
    best = likelihood.argmax()
    return float(CORRELATIONS[best]) if likelihood[best] - likelihood[0] > SIGNIFICANT else 0.0


def _correlated(columns: Floats, correlation: float) -> Floats:
    """The product with the matrix ``correlation ** |i - j|``, whose inverse is tridiagonal."""
    if not correlation:
        return columns
    from scipy.linalg import solveh_banded

    bands = np.full((2, len(columns)), [[-correlation], [1 + correlation**2]])
    bands[1, [0, -1]] = 1
    return solveh_banded(bands, columns) * (1 - correlation**2)
