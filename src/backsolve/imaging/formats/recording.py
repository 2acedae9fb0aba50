"""What every reader returns: a file's content, before it is judged as a line."""

from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np

from backsolve import limits
from backsolve.arrays import Flags, Floats, Integers
from backsolve.errors import InputError
from backsolve.imaging.geometry import REMOTE, distinct_places
from backsolve.imaging.survey import Kind

# Instruments write a remote electrode as 9999999, 1e38 or the like.
_FAR = 9_999_999


@dataclass(frozen=True, eq=False)
class Recording:
    """points: (stations, 3), x, y and elevation.

    layout: (readings, 4 or 2), rows of `points`.
    value: ohm or seconds. error: the file's own, in the same unit.
    repeatability: `error` is only the scatter of an instrument's stack.
    flagged: readings that the file itself marks as bad.
    along_ground: x is tape distance, not horizontal distance.
    ground: (points, 2), topography listed apart from the stations.
    numbered: the order of `points` is the file's own numbering of the stations.
    placed: false if the file only numbers its electrodes; x is then that number less one.
    """

    kind: Kind
    format: str
    points: Floats
    layout: Integers
    value: Floats
    error: Floats | None = None
    repeatability: bool = False
    flagged: Flags | None = None
    along_ground: bool = False
    ground: Floats | None = None
    numbered: bool = False
    placed: bool = True
    polarity: int = 1
    remotes: dict[str, tuple[float, float, float]] = field(default_factory=dict)
    notes: tuple[str, ...] = ()

    @property
    def receivers(self) -> Integers:
        """The rows of `points` that served as electrodes or geophones."""
        return np.setdiff1d(
            self.layout[:, 1:] if self.kind == "refraction" else self.layout, REMOTE
        )


def number_stations(
    x: Floats, y: Floats | float = 0, z: Floats | float = 0
) -> tuple[Floats, Integers]:
    """Points and layout from coordinates that are each (readings, 4 or 2). NaN x is remote."""
    places = np.stack(np.broadcast_arrays(x, y, z), axis=2).astype(float)
    near = (np.abs(places) < _FAR).all(axis=2)
    points, rows = distinct_places(places[near])
    layout = np.full(x.shape, REMOTE)
    layout[near] = rows
    return points, layout


def by_number(numbers: Floats, where: Callable[[int], str]) -> tuple[Floats, Integers]:
    """Points and layout for electrodes that are only numbered, from 1. Number 0 is remote."""
    wrong = ~((numbers >= 0) & (numbers <= limits.STATIONS.most) & (numbers == numbers.round()))
    if wrong.any():
        raise InputError(
            f"{where(int(wrong.any(axis=1).argmax()))}: expected electrode numbers from 1 to "
            f'{limits.STATIONS.most}, got {numbers[wrong][0]:g}. A position needs a unit: "a (m)".'
        )
    points = np.zeros((int(numbers.max()), 3))
    points[:, 0] = np.arange(len(points))
    return points, numbers.astype(int) - 1
