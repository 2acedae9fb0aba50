"""Parameters in the user's units, and the unit box in which agents see them."""

import math
from collections.abc import Mapping
from dataclasses import KW_ONLY, dataclass
from numbers import Real

import numpy as np
from numpy.typing import ArrayLike

from backsolve.arrays import Floats
from backsolve.errors import InputError


@dataclass(frozen=True)
class Parameter:
    """One unknown of a model, between `lower` and `upper`.

    log: search by factors rather than by differences.
    start: the first guess, and where the value settles if the measurements leave it open.
    step: the tabular agent's smallest move.
    fixed: hold the parameter at this value.
    prior: ``(mean, standard deviation)`` of what is believed before measuring.
    unit: for axes and tables only.

    It is checked when it joins a Problem, where an error can name it.
    """

    lower: float
    upper: float
    _: KW_ONLY
    log: bool = False
    start: float | None = None
    step: float | None = None
    fixed: float | None = None
    prior: tuple[float, float] | None = None
    unit: str = ""

    def check(self, name: str) -> None:
        if fault := self._fault():
            raise InputError(f'parameter "{name}": {fault}')

    def _fault(self) -> str:
        optional = {"start": self.start, "step": self.step, "fixed": self.fixed}
        given = {key: value for key, value in optional.items() if value is not None}
        for key, value in {"lower": self.lower, "upper": self.upper, **given}.items():
            if not _is_finite_number(value):
                return f"{key} must be a finite number, got {value!r}."
        if self.lower > self.upper:
            return f"the lower bound {self.lower} is above the upper bound {self.upper}. Swap them."
        if self.lower == self.upper and self.fixed is None:
            return f"the bounds are equal. To hold it, give fixed={self.lower!r}."
        if self.log and self.lower <= 0:
            return (
                f"log scale needs a positive lower bound, got {self.lower!r}. "
                "Raise it or drop log=True."
            )
        for key in ("start", "fixed"):
            if key in given and not self.lower <= given[key] <= self.upper:
                return f"{key}={given[key]!r} lies outside the bounds. Move it or widen them."
        if self.step is not None and self.step <= 0:
            return f"step must be positive, got {self.step!r}."
        if self.prior is not None and not self._prior_is_usable():
            return (
                "prior must be (mean, standard deviation), with the mean inside the bounds "
                f"and a positive deviation, got {self.prior!r}."
            )
        return ""

    def _prior_is_usable(self) -> bool:
        match self.prior:
            case (mean, spread) if _is_finite_number(mean) and _is_finite_number(spread):
                return self.lower <= mean <= self.upper and spread > 0
        return False


def _is_finite_number(value: object) -> bool:
    return isinstance(value, Real) and not isinstance(value, bool) and math.isfinite(value)


class Box:
    """The free parameters, each scaled to [0, 1], by its logarithm where asked.

    `start` is the given start, else the prior's mean, else the middle.
    `prior_mean` and `prior_spread` are scaled too; the spread is infinite without a prior.
    """

    def __init__(self, parameters: Mapping[str, Parameter]) -> None:
        for name, parameter in parameters.items():
            parameter.check(name)
        self.parameters = dict(parameters)
        self.free = {name: p for name, p in parameters.items() if p.fixed is None}
        self.names = tuple(self.free)
        free = list(self.free.values())
        self.log = np.array([p.log for p in free], dtype=bool)
        self.lower = np.array([p.lower for p in free], dtype=float)
        self.upper = np.array([p.upper for p in free], dtype=float)
        self._origin = self._warp(self.lower)
        self._width = self._warp(self.upper) - self._origin

        middle = self.values(np.full(len(free), 0.5))
        guess = [m if p.start is None else p.start for p, m in zip(free, middle, strict=True)]
        priors = [p.prior or (g, math.inf) for p, g in zip(free, guess, strict=True)]
        mean, spread = np.array(priors, dtype=float).reshape(-1, 2).T
        self.prior_mean = self.scale(mean)
        self.prior_spread = spread / np.where(self.log, mean, 1.0) / self._width
        self.start = np.where([p.start is None for p in free], self.prior_mean, self.scale(guess))

    def __len__(self) -> int:
        return len(self.names)

    def scale(self, values: ArrayLike) -> Floats:
        """User units to the unit box, along the last axis."""
        return (self._warp(values) - self._origin) / self._width

    def values(self, points: ArrayLike) -> Floats:
        """The unit box to user units, along the last axis. Never outside the bounds."""
        warped = self._origin + np.asarray(points, dtype=float) * self._width
        return np.clip(np.exp(warped, out=warped, where=self.log), self.lower, self.upper)

    def named(self, point: Floats) -> dict[str, float]:
        """What the model receives: every parameter, the fixed ones too."""
        free = dict(zip(self.names, self.values(point).tolist(), strict=True))
        return {
            name: free[name] if p.fixed is None else float(p.fixed)
            for name, p in self.parameters.items()
        }

    def _warp(self, values: ArrayLike) -> Floats:
        warped = np.array(values, dtype=float)
        return np.log(warped, out=warped, where=self.log)
