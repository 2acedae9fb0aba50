"""What every reader returns: a file's content, before it is judged as a line."""

from dataclasses import dataclass, field

import numpy as np

from backsolve.arrays import Flags, Floats, Integers
from backsolve.imaging.geometry import REMOTE, distinct_places
from backsolve.imaging.survey import Kind

# Instruments write a remote electrode as 9999999, 1e38 or the like.
_FAR = 9_999_999


@dataclass(frozen=True, eq=False)
class Recording:
    """points: (stations, 3), x, y and elevation; NaN if the file only numbers its stations.

    layout: (readings, 4 or 2), rows of `points`.
    value: ohm or seconds. error: the file's own, in the same unit.
    repeatability: `error` is only the scatter of an instrument's stack.
    flagged: readings that the file itself marks as bad.
    along_ground: x is tape distance, not horizontal distance.
    ground: (points, 2), topography listed apart from the stations.
    numbered: the order of `points` is the file's own numbering of the stations.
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
    remotes: dict[str, tuple[float, float, float]] = field(default_factory=dict)
    notes: tuple[str, ...] = ()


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
