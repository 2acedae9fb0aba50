"""Readings from any table with named columns. Each format says what its headers mean."""

import re
from collections.abc import Callable
from typing import TypeAlias

import numpy as np

from backsolve import limits
from backsolve.arrays import Floats
from backsolve.errors import InputError
from backsolve.imaging.formats.lines import Lines
from backsolve.imaging.formats.recording import Recording, by_number, number_stations
from backsolve.imaging.formats.units import in_si, resistances
from backsolve.tables.table import HeaderScore, Table, read_table

# From a header to its quantity ("" if of no use) and unit. Coordinates are "ax", "sz" and so on,
# "ad" is a depth, and a bare "a" is an electrode's number.
Meaning: TypeAlias = Callable[[str], tuple[str, str]]

_ENOUGH = ({"ax", "mx"}, {"a", "m"}, {"sx", "gx"})
# How instruments print a failed reading, or the place of a remote electrode.
_NOT_FINITE = re.compile(r"[-+]?(inf|infinity|\u221e|1[.,]#\w+|\*{3,})", re.IGNORECASE)


def header_score(meaning: Meaning) -> HeaderScore:
    def score(cells: list[str]) -> int:
        known = {meaning(cell)[0] for cell in set(cells) if cell[:1] not in "-0123456789"} - {""}
        return len(known) if any(known >= needed for needed in _ENOUGH) else 0

    return score


def read_columns(lines: Lines, meaning: Meaning, format: str, *, required: str = "am") -> Recording:
    """required: the electrodes that need a position. The others are remote if they have none."""
    table = read_table({lines.name: lines.text}, header_score(meaning))
    limits.READINGS.check(len(table.lines), table.name)
    lines.require_whole(table.columns[-1])
    columns, units = _quantities(table, meaning)
    if any(np.nan_to_num(columns.get(f"{station}d", 0)).any() for station in "abmn"):
        raise InputError(
            f"{table.name}: electrodes have depths: they are buried or in boreholes. "
            "Only surface lines can be inverted."
        )
    if "sx" in columns and "gx" in columns:
        return _picks(table, columns, units, format)
    return _resistivity(table, columns, units, format, required)


def _quantities(table: Table, meaning: Meaning) -> tuple[dict[str, Floats], dict[str, str]]:
    columns, units = {}, {}
    meanings = [meaning(header) for header in table.headers]
    picks = {"sx", "gx"} <= {quantity for quantity, _ in meanings}
    for place, (header, (quantity, unit)) in enumerate(zip(table.headers, meanings, strict=True)):
        if quantity == "t" and not picks:  # the time of day
            continue
        if quantity in columns:
            raise InputError(f'{table.name}: "{header}" repeats an earlier column. Keep one.')
        if quantity:
            where = f'{table.name}, column "{header}"'
            measure = {"err_r": "r", "err_rhoa": "rhoa", "stack": "err"}.get(quantity, quantity)
            columns[quantity] = in_si(
                table.numbers(place, missing=_NOT_FINITE), measure, unit, where
            )
            units[quantity] = unit
    return columns, units


def _coordinates(
    table: Table, columns: dict[str, Floats], stations: str, needed: str
) -> list[Floats]:
    """x, y and z, each (readings, stations). x is NaN for a station that is left out."""
    absent = np.full(len(table.lines), np.nan)
    x, y, z = (np.column_stack([columns.get(s + axis, absent) for s in stations]) for axis in "xyz")
    for place, station in enumerate(stations):
        if station in needed and np.isnan(x[:, place]).any():
            row = int(np.isnan(x[:, place]).argmax())
            raise InputError(f"{table.where(row)}: a station has no position.")
    for axis, name in ((y, "y"), (z, "elevation")):
        gaps = np.isnan(axis) & np.isfinite(x)
        if gaps.any() and np.nan_to_num(axis).any():
            raise InputError(
                f"{table.where(int(gaps.any(axis=1).argmax()))}: a station has no {name}. "
                "Give it for all stations or for none."
            )
    return [x, np.nan_to_num(y), np.nan_to_num(z)]


def _require_counted_from_one(table: Table, numbers: Floats) -> None:
    """0 means remote. But an A or M that is 0 only now and then is the line's first electrode."""
    first = (numbers[:, ::2] == 0).any(axis=1)
    if first.any() and (numbers == 0).any(axis=1).mean() < 0.5:
        raise InputError(
            f"{table.where(int(first.argmax()))}: A or M is electrode 0. Number the electrodes "
            'from 1, and leave a remote one empty. A position needs a unit: "a (m)".'
        )


def _picks(
    table: Table, columns: dict[str, Floats], units: dict[str, str], format: str
) -> Recording:
    if "t" not in columns:
        raise InputError(f'{table.name}: no travel times. Name their column "t (ms)".')
    points, layout = number_stations(*_coordinates(table, columns, "sg", "sg"))
    if (layout < 0).any():
        where = table.where(int((layout < 0).any(axis=1).argmax()))
        raise InputError(f"{where}: a station is over 10,000 km away. Give metres.")
    error = columns.get("err")
    if units.get("err") == "":
        error = in_si(columns["err"], "t", units["t"], table.name)
    elif units.get("err") in ("%", "fraction"):
        error = columns["err"] * columns["t"]
    return Recording("refraction", format, points, layout, columns["t"], error)


def _resistivity(
    table: Table, columns: dict[str, Floats], units: dict[str, str], format: str, required: str
) -> Recording:
    placed = "ax" in columns and "mx" in columns
    if placed:
        points, layout = number_stations(*_coordinates(table, columns, "abmn", required))
    else:
        numbers = np.column_stack([columns.get(s, np.zeros(len(table.lines))) for s in "abmn"])
        _require_counted_from_one(table, numbers)
        points, layout = by_number(np.nan_to_num(numbers), table.where)
    # Exports fill the columns that were not measured with zeros.
    measured = {name: column for name, column in columns.items() if np.nan_to_num(column).any()}
    if not (placed or "r" in measured or {"u", "i"} <= measured.keys() or "k" in measured):
        raise InputError(
            f"{table.name}: apparent resistivities need the positions they were computed with. "
            'Give columns "a_x", "b_x", "m_x" and "n_x", or resistances.'
        )
    value = resistances(measured, points, layout, table.name)
    error, notes = columns.get("err_r"), []
    if "err_rhoa" in columns:
        error = np.abs(resistances({"rhoa": columns["err_rhoa"]}, points, layout, table.name))
    elif "stack" in columns or units.get("err"):
        error = np.abs(value) * columns["stack" if "stack" in columns else "err"]
    elif "err" in columns:
        notes.append(
            'The error column has no unit and was not used. Name it "err (%)" or "err (ohm)".'
        )
    return Recording(
        "resistivity", format, points, layout, value, error,
        repeatability="stack" in columns, numbered=not placed, placed=placed, notes=tuple(notes),
    )  # fmt: skip
