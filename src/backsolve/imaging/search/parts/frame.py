"""Roughly where something lies."""

from typing import NamedTuple


class Frame(NamedTuple):
    """A box in metres: `x` is its middle, `top` a depth, `dip` the depth gained per metre of x."""

    x: float
    width: float
    top: float
    thickness: float
    dip: float = 0.0
