"""PyRefra's `picks.dat`, with `shots.geo` and `receivers.geo` beside it."""

from pathlib import Path

import numpy as np

from backsolve import limits
from backsolve.arrays import Floats
from backsolve.errors import InputError
from backsolve.imaging.formats.lines import Line, Lines
from backsolve.imaging.formats.recording import Recording, number_stations
from backsolve.tables.text import read_text

GEOMETRY_FILES = ("shots.geo", "receivers.geo")


def recognises(lines: Lines) -> bool:
    lines.skip_titles()
    first = lines.peek()
    if first is None or len(first.values) != 5:
        return False
    shot, receiver, time, earliest, latest = first.values
    return shot.is_integer() and receiver.is_integer() and earliest <= time <= latest


def read(lines: Lines) -> Recording:
    lines.skip_titles()
    rows = lines.filled[lines.place :]
    limits.READINGS.check(len(rows), lines.name)
    table = lines.table(rows, 5)
    places = [_places(lines, rows, table[:, i], name) for i, name in enumerate(GEOMETRY_FILES)]
    points, layout = number_stations(*np.stack(places, axis=2).transpose(1, 0, 2))
    error = (table[:, 4] - table[:, 3]) / 2
    return Recording("refraction", "PyRefra", points, layout, table[:, 2], error)


def _places(picks: Lines, rows: list[Line], numbers: Floats, name: str) -> Floats:
    """(picks, 3): where each pick's shot, or receiver, stood."""
    folder = Path(picks.name).parent
    path = next((path for path in folder.iterdir() if path.name.lower() == name), None)
    if path is None:
        raise InputError(f"{picks.name}: PyRefra picks need their positions in {folder / name}.")
    lines = Lines(read_text(path), str(path))
    lines.skip_words()
    known: dict[float, list[float]] = {}
    while lines.peek():
        number, *place = lines.numbers("a station's number, x, y and z", 4)
        if max(map(abs, place)) >= 9e6:
            raise lines.unexpected(lines.last, "coordinates in metres")
        if known.setdefault(number, place) != place:
            raise lines.error(lines.last, f"station {number:g} is listed twice.")
    picks.require(np.isin(numbers, list(known)), rows, f"a station listed in {name}")
    return np.array([known[number] for number in numbers])
