"""The user's start model and value limits, as logarithms on the grid."""

from collections.abc import Callable
from numbers import Real
from typing import TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from backsolve.arrays import Floats
from backsolve.errors import InputError
from backsolve.imaging.physics.base import Physics

Start: TypeAlias = float | Callable[[Floats, Floats], ArrayLike] | None
Limits: TypeAlias = tuple[float | None, float | None] | None


def log_limits(limits: Limits) -> tuple[float, float]:
    try:
        low, high = (None, None) if limits is None else limits
        low, high = 0.0 if low is None else float(low), np.inf if high is None else float(high)
    except (TypeError, ValueError):
        low = high = np.nan
    if not 0 <= low < high:
        raise InputError(
            f"limits: expected (least, greatest) with 0 <= least < greatest, got {limits!r}. "
            "Use None for a side that has no limit."
        )
    return float(np.log(low)) if low else -np.inf, float(np.log(high))


def start_model(start: Start, physics: Physics) -> Floats:
    """Where a function gives NaN, as a section does beyond its ends, the usual start is kept."""
    if start is None:
        return physics.starting_model()
    x, z = physics.grid.centres()
    given = start(x, z) if callable(start) else start
    try:
        values = np.broadcast_to(np.asarray(given, dtype=float), x.shape)
    except (TypeError, ValueError):
        values = np.full(x.shape, np.nan)
    known = ~np.isnan(values)
    usable = known.any() and (values[known] > 0).all() and np.isfinite(values[known]).all()
    if not usable or not (callable(start) or isinstance(start, Real)):
        got = "a function that gives others" if callable(start) else repr(start)
        raise InputError(
            f"start: expected positive values in {physics.unit}, got {got}. Give one number, or a "
            "function of arrays x and z (elevation) such as an earlier section's `sample`."
        )
    return np.where(known, np.log(values), physics.starting_model())
