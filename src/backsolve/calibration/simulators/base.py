"""Models that are not plain Python functions."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from contextlib import AbstractContextManager
from pathlib import Path
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike

from backsolve.arrays import Floats

# How a failed run's reason ends, before the name of its folder.
FILES_KEPT = "its files are in"


class RunFailed(Exception):
    """A run gave nothing usable. The message is the whole reason."""


class BadOutput(RunFailed):
    """An output is missing or misshapen, which points to the wiring rather than the parameters."""

    def __init__(self, message: str, *, missing: str = "") -> None:
        super().__init__(message)
        self.missing = missing


class Simulator(ABC):
    """needs_worker: it loads foreign code, which must not crash the calling process."""

    needs_worker: ClassVar[bool] = False

    def __call__(self, params: dict[str, float], case: dict[str, Any]) -> Mapping[str, Any]:
        with self.attempt(params, case) as outputs:
            return outputs

    @abstractmethod
    def attempt(
        self, params: dict[str, float], case: dict[str, Any]
    ) -> AbstractContextManager[Mapping[str, Any]]:
        """Run, and hold on to the run's files until its outputs have been judged."""

    @abstractmethod
    def fingerprint(self) -> str:
        """A hash of all that decides the outputs, wherever the files lie."""

    def working_in(self, folder: Path) -> Self:
        """The same simulator, keeping its files under `folder`."""
        return self


def resampled(times: ArrayLike, values: ArrayLike, wanted: ArrayLike) -> Floats:
    """A simulator's curve at a case's times. NaN where the simulation did not reach."""
    have, want = np.asarray(times, dtype=float), np.asarray(wanted, dtype=float)
    rounding = 1e-6 * (have[-1] - have[0])
    reached = (want >= have[0] - rounding) & (want <= have[-1] + rounding)
    return np.where(reached, np.interp(want, have, np.asarray(values, dtype=float)), np.nan)
