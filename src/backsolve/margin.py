"""An allowance around a measured value, as tolerances and reading errors are written."""

import math
import re
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from backsolve.arrays import Floats
from backsolve.errors import InputError

_PLUS_BETWEEN_TERMS = re.compile(r"(?<![eE])\+")


@dataclass(frozen=True)
class Margin:
    """``share * |value| + absolute``.

    >>> float(Margin.parse("10% + 0.2", "tolerance").around(3.0))
    0.5
    """

    share: float = 0.0
    absolute: float = 0.0

    @classmethod
    def parse(cls, written: float | str, what: str) -> Self:
        """Read a number, ``"5%"`` or ``"10% + 0.2"``. `what` names it in errors."""
        terms = [term.strip() for term in _PLUS_BETWEEN_TERMS.split(str(written))]
        try:
            shares = [float(term[:-1]) / 100 for term in terms if term.endswith("%")]
            absolutes = [float(term) for term in terms if not term.endswith("%")]
        except ValueError:
            shares = absolutes = []
        sizes = shares + absolutes
        if not any(sizes) or not all(0 <= size < math.inf for size in sizes):
            raise InputError(
                f"{what}: expected a positive size, got {written!r}. "
                'Write a number, a share such as "5%", or both, as in "10% + 0.2".'
            )
        return cls(sum(shares), sum(absolutes))

    def around(self, values: ArrayLike) -> Floats:
        return self.share * np.abs(np.asarray(values, dtype=float)) + self.absolute

    def __str__(self) -> str:
        share = [f"{100 * self.share:.3g}%"] if self.share else []
        absolute = [f"{self.absolute:.3g}"] if self.absolute else []
        return " + ".join(share + absolute)
