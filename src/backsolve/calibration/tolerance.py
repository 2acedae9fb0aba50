"""How near an output must come to its measurement."""

from dataclasses import dataclass
from math import inf
from numbers import Real

from backsolve.arrays import Floats
from backsolve.errors import InputError


@dataclass(frozen=True)
class Tolerance:
    """A tolerance on an output that wraps around, such as ``Tolerance(10, period=360)``.

    `size` is a number, ``"5%"`` or ``"10% + 0.2"``. Without a period, give the size alone.
    """

    size: float | str
    period: float | None = None

    def check(self, name: str) -> None:
        if self.period is not None and not (
            isinstance(self.period, Real) and 0 < self.period < inf
        ):
            raise InputError(
                f'tolerance "{name}": got the period {self.period!r}. '
                "Give a positive number, such as 360."
            )


def short_way_round(difference: Floats, period: float | None) -> Floats:
    """Between 359 and 1 degrees lie 2, not 358."""
    return (difference + period / 2) % period - period / 2 if period else difference
