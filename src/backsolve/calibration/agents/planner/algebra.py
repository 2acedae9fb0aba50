"""Small dense factorisations, straight from LAPACK: SciPy's wrappers cost more than the work."""

from collections.abc import Callable

import numpy as np
from scipy.linalg import lapack

from backsolve.arrays import Floats


def cholesky(matrix: Floats) -> Floats:
    """The lower factor, with the diagonal raised as far as rounding makes necessary."""
    factor, fault = lapack.dpotrf(matrix, lower=1)
    jitter = 1e-14
    while fault and jitter < 1e3:
        raised = matrix + np.diag(jitter * matrix.diagonal() + 1e-300)
        factor, fault = lapack.dpotrf(raised, lower=1)
        jitter *= 100
    return factor


def solve(factor: Floats, right: Floats) -> Floats:
    return lapack.dpotrs(factor, right, lower=1)[0]


def whiten(factor: Floats, right: Floats) -> Floats:
    return lapack.dtrtrs(factor, right, lower=1)[0]


def inverse(factor: Floats) -> Floats:
    root = lapack.dtrtri(factor, lower=1)[0]
    return root.T @ root


def compressed(values: Floats) -> Floats:
    """No more columns than rows, with the same products between rows and so the same likelihood."""
    if values.shape[1] <= len(values):
        return values
    return np.asarray(np.linalg.qr(values.T, mode="r")).T


def evidence_slope(covariance: Floats, values: Floats) -> Floats:
    """The derivative, by `covariance`, of minus the log likelihood of the columns of `values`.

    The overall scale is at its best value, and the columns together count as one.
    """
    precision = inverse(cholesky(covariance))
    weights = precision @ values
    scale = np.vdot(weights, values) / len(values) + 1e-300
    precision -= (weights / scale) @ weights.T
    precision *= 0.5
    return precision


def descend(
    slope: Callable[[Floats], Floats], start: Floats, steps: int, stride: Floats | float
) -> Floats:
    """Resilient propagation: it uses only the signs of the slope, so it needs no line search."""
    position, strides, last = start.copy(), np.full(len(start), stride), np.zeros(len(start))
    for _ in range(steps):
        signs = np.sign(np.nan_to_num(slope(position)))
        turn = signs * last
        strides *= np.where(turn < 0, 0.5, np.where(turn > 0, 1.4, 1.0))
        position -= signs * np.minimum(strides, 1.5)
        last = signs
    return position
