"""How near an output must come to its measurement."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Tolerance:
    """A tolerance on an output that wraps around, such as ``Tolerance(10, period=360)``.

    `size` is a number, ``"5%"`` or ``"10% + 0.2"``. Without a period, give the size alone.
    """

    size: float | str
    period: float | None = None
