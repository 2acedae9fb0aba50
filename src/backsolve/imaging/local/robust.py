"""Keeping a few wild readings from shaping the section."""

import numpy as np

from backsolve.arrays import Flags, Floats

# In standard deviations: where a reading starts to lose weight, and where it is rejected.
DOUBTFUL, WILD = 3.0, 4.0


def scatter_of(residuals: Floats) -> float:
    """The root mean square of the residuals that are not wild by that same measure; at least 1."""
    sizes = np.sort(np.abs(residuals))
    scatter = max(1.5 * sizes[len(sizes) // 2], 1.0)
    for _ in range(4):
        tame = sizes[: np.searchsorted(sizes, WILD * scatter)]
        scatter = max(float(np.sqrt(tame @ tame / len(tame))), 1.0)
    return scatter


def wild(residuals: Floats) -> Flags:
    return ~(np.abs(residuals) <= WILD * scatter_of(residuals))


def robust_weights(residuals: Floats) -> Floats:
    """Factors under which a doubtful reading pulls less the further off it is.

    Past `WILD` they fade until the reading adds no more to the misfit than a usual one.
    """
    scatter = scatter_of(residuals)
    sizes = np.abs(residuals) / scatter
    kept = np.interp(sizes, [WILD, 2 * WILD], [DOUBTFUL, 1.0])
    return kept / np.maximum(sizes, DOUBTFUL)
