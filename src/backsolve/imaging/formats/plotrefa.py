"""Geometrics Pickwin and Plotrefa `.vs` picks."""

import numpy as np

from backsolve import limits
from backsolve.imaging.formats.lines import Lines
from backsolve.imaging.formats.recording import Recording, number_stations


def recognises(lines: Lines) -> bool:
    lines.skip_titles()
    first = lines.peek()
    return first is not None and first.values[:1] == [1996] and len(first.values) == 3


def read(lines: Lines) -> Recording:
    lines.skip_titles()
    lines.take("the version")
    shots = lines.numbers("the number of shots", 2)[1]
    limits.STATIONS.check(shots, lines.where(lines.last))
    picks: list[list[float]] = []
    for found in range(int(shots)):
        line = lines.peek()
        if line is None or line.values == [0, 0]:
            raise lines.error(
                line or lines.last, f"the header promises {shots:g} shots, found {found}."
            )
        x, count = lines.numbers("a shot's x and number of picks", 2)
        limits.READINGS.check(len(picks) + count, lines.where(line))
        if count < 0 or not count.is_integer() or abs(x) > 1e6 or line.values[2:] == [1]:
            raise lines.unexpected(line, "a shot's x, its number of picks and 0")
        if rows := lines.rows(int(count), f"picks for the shot at {x:g}", least=3):
            table = lines.table(rows, 3)
            lines.require(np.abs(table[:, 0]) < 1e6, rows, "a geophone's x")
            picks += [[x, geophone, time] for geophone, time in table[:, :2]]
    trailer = lines.filled[lines.place :]
    if trailer and len(trailer[0].values) > 2:
        raise lines.error(trailer[0], f"more follows the {shots:g} shots that were promised.")
    if not picks:
        raise lines.error(lines.last, "the file holds no picks.")
    notes = []
    if any(any(line.values) for line in trailer):
        notes.append("What follows the picks was not read: give elevations as a topography file.")
    table = np.array(picks)
    points, layout = number_stations(table[:, :2])
    return Recording(
        "refraction", "Geometrics .vs", points, layout, table[:, 2] / 1000, notes=tuple(notes)
    )
