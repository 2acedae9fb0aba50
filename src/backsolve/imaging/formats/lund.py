"""ABEM Lund `.ohm` files, with one block of readings per protocol and station."""

import re

import numpy as np

from backsolve import limits
from backsolve.imaging.formats.lines import Line, Lines
from backsolve.imaging.formats.recording import Recording, number_stations

_SIGNATURE = re.compile(r"take-out\W+spacing|protocol\W+files\W+used", re.IGNORECASE)


def recognises(lines: Lines) -> bool:
    return bool(_SIGNATURE.search(lines.opening))


def read(lines: Lines) -> Recording:
    while not _SIGNATURE.search(lines.take("the header").text):
        pass
    blocks = []
    while line := lines.peek():
        if len(line.values) > 4:
            raise lines.error(line, "a reading outside any block. Is the block's count too low?")
        if not _opens_block(line, lines.peek(1)):
            lines.take("")
            continue
        count = lines.count("readings", limits.READINGS)
        (station,) = lines.numbers("the station's coordinate")
        while (stamp := lines.peek()) and not stamp.values and len(stamp.fields) < 6:
            lines.take("")
        if rows := lines.rows(count, "readings", least=6):
            block = lines.table(rows)[:, :6]
            lines.require(~np.isnan(block[:, :4]), rows, "four positions")
            block[:, :4] += station
            blocks.append(block)
    if not blocks:
        raise lines.error(lines.all[-1], "the file ends before any reading.")
    table = np.vstack(blocks)
    points, layout = number_stations(table[:, :4])
    value, error = table[:, 4], np.abs(table[:, 4]) * table[:, 5] / 100
    return Recording("resistivity", "ABEM Lund", points, layout, value, error, repeatability=True)


def _opens_block(line: Line, following: Line | None) -> bool:
    """A count and a protocol number, then the coordinate of the middle of the spread."""
    return line.is_numbers and len(line.values) == 2 and (not following or following.is_numbers)
