"""AGI SuperSting and Sting `.stg` files."""

import re

import numpy as np

from backsolve import limits
from backsolve.imaging.formats.lines import Line, Lines
from backsolve.imaging.formats.recording import Recording, number_stations
from backsolve.imaging.formats.units import in_si

_SIGNATURE = re.compile(r"advanced\W+geosciences|\bsupersting\b.*\bs/n", re.IGNORECASE)
_RECORDS = re.compile(r"records:\W*(\d{1,18})", re.IGNORECASE)
_UNIT = re.compile(r"^[^\w\n]*units?:\W*(\w+)", re.IGNORECASE | re.MULTILINE)
_CLOCK = re.compile(r"\d+:\d+(:\d+)?")


def recognises(lines: Lines) -> bool:
    return bool(_SIGNATURE.search(lines.opening) and _RECORDS.search(lines.opening))


def read(lines: Lines) -> Recording:
    while not (records := _RECORDS.search(lines.take("the number of records").text)):
        pass
    promised = int(records[1])
    limits.READINGS.check(promised, lines.where(lines.last))
    lines.skip_words()
    rows = lines.filled[lines.place :]
    if not rows:
        raise lines.error(lines.all[-1], "the file ends before any reading.")
    parsed = [_record(lines, row) for row in rows]
    width = max(map(len, parsed))
    lines.require(np.array([len(row) == width for row in parsed]), rows, "a whole record")
    table = np.array(parsed)
    lines.require(~np.isnan(table[:, 2:]), rows, "the electrodes' coordinates")
    notes = []
    if len(rows) < promised:
        # People delete bad records by hand; only a missing end is a sign of damage.
        if rows[-1].values[0] < promised:
            lines.rows(promised, "records")
        notes.append(f"{promised - len(rows)} of the {promised} records are not in the file.")
    unit = _UNIT.search(lines.opening)
    places = in_si(table[:, 2:], "x", unit[1].lower() if unit else "", lines.name)
    points, layout = number_stations(*np.moveaxis(places.reshape(len(rows), 4, -1), 2, 0))
    value, error = table[:, 0], np.abs(table[:, 0]) * table[:, 1] / 1000
    return Recording(
        "resistivity", "AGI SuperSting", points, layout, value, error,
        repeatability=True, notes=tuple(notes),
    )  # fmt: skip


def _record(lines: Lines, row: Line) -> list[float]:
    """V/I, its error in tenths of a per cent, then x, xy or xyz of A, B, M and N."""
    clock = next((i for i, field in enumerate(row.fields) if _CLOCK.fullmatch(field)), None)
    if clock is None or not row.values:
        raise lines.unexpected(row, "a record")
    after = row.fields[clock + 1 :]
    if after[:1] in (["AM"], ["PM"]):
        del after[0]
    measured = Line(row.number, row.text, after[:4], "").values
    # The command file's name, which may be blank or a number, stands before the coordinates.
    tail = after[4:]
    end = next((i for i, field in enumerate(tail) if i > 3 and field[0].isalpha()), len(tail))
    count = min(end // 4 * 4, 12)
    places = Line(row.number, row.text, tail[end - count : end], "").values
    if len(measured) < 4 or not 0 < len(places) == count:
        raise lines.unexpected(row, "a record with V/I and four electrodes")
    return measured[:2] + places
