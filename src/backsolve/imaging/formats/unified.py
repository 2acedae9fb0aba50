"""The unified data format of BERT and pyGIMLi, for resistivity and for picks."""

import re

import numpy as np

from backsolve import limits
from backsolve.arrays import Floats, Integers
from backsolve.imaging.formats.lines import Line, Lines
from backsolve.imaging.formats.recording import Recording
from backsolve.imaging.formats.units import in_si, resistances, split_unit
from backsolve.imaging.line import y_is_elevation
from backsolve.imaging.survey import Kind

_ALIASES = {"c1": "a", "c2": "b", "p1": "m", "p2": "n", "rho_a": "rhoa", "ra": "rhoa"}
_ALIASES |= {"rho": "r", "error": "err", "std": "err", "v": "u", "h": "z"}
_MEASURED = ("r", "rhoa", "u", "i", "k", "t", "err")
_UNNAMED = {3: "s g t", 4: "s g t err", 5: "a b m n rhoa", 6: "a b m n rhoa err"}
_KNOWN = {*"xyzabmnsg", "ip", "valid", *_MEASURED, *_ALIASES}


def recognises(lines: Lines) -> bool:
    """A count, then coordinates: a `#` line naming them, or rows of two or three numbers."""
    lines.skip_titles()
    count, first = lines.peek(), lines.peek(1)
    if count is None or first is None or len(count.fields) != 1:
        return False
    return "x" in _names(lines, count, first, {"x"}) or len(first.values) in (2, 3)


def read(lines: Lines) -> Recording:
    lines.skip_titles()
    points = _points(lines)
    count = lines.count("readings", limits.READINGS)
    header = lines.last
    rows = lines.rows(count, "readings", least=3)
    if not rows:
        raise lines.error(header, "the file holds no readings.")
    columns = _columns(lines, header, rows)
    ground = _ground(lines, count)
    kind: Kind = "refraction" if "s" in columns and "g" in columns else "resistivity"
    if kind == "refraction":
        layout = _layout(lines, rows, [columns["s"], columns["g"]], 1, len(points))
        if "t" not in columns:
            raise lines.error(header, 'no column "t" holds travel times.')
        value, error = columns["t"], columns.get("err")
    else:
        electrodes = [columns.get(name, np.zeros(count)) for name in "abmn"]
        layout = _layout(lines, rows, electrodes, 0, len(points))
        value = resistances(columns, points, layout, lines.where(header))
        error = columns["err"] * np.abs(value) if "err" in columns else columns.get("err_ohm")
    return Recording(
        kind,
        "unified",
        points,
        layout,
        value,
        error,
        flagged=columns["valid"] == 0 if "valid" in columns else None,
        ground=ground,
        numbered=True,
        notes=() if ground is None else ("x was taken as horizontal in the topography list.",),
    )


def _names(lines: Lines, header: Line, first: Line, *wanted: set[str]) -> dict[str, str]:
    """Each column's unit by its name, from the `#` line between a count and its rows."""
    between = [line for line in lines.all if header.number <= line.number < first.number]
    for line in reversed(between):
        tokens = re.sub(r"\s(?=[(\[])", "", line.comment.partition("#")[0]).split()
        # Words may follow the names, as in "x z for each electrode".
        if not _KNOWN & {token.lower() for token in tokens[len(first.fields) :]}:
            tokens = tokens[: len(first.fields)]
        names = {_ALIASES.get(name, name): unit for name, unit in map(split_unit, tokens)}
        fits = line is not header or names.keys() <= _KNOWN
        if fits and any(names.keys() >= needed for needed in wanted):
            return names
    return {}


def _points(lines: Lines) -> Floats:
    count = lines.count("stations", limits.STATIONS)
    header = lines.last
    if not count:
        raise lines.error(header, "the file lists no stations.")
    names = _names(lines, header, lines.peek() or header, {"x"})
    rows = lines.rows(count, "stations", least=1 if len(names) == 1 else 2)
    table = lines.table(rows, len(names))
    lines.require(np.abs(table) < 1e9, rows, "a station's coordinates")
    names = names or dict.fromkeys("xz" if table.shape[1] == 2 else "xyz", "")
    columns = {
        name: in_si(column, name, unit, lines.where(header))
        for (name, unit), column in zip(names.items(), table.T, strict=False)
    }
    if np.any(columns.get("d", 0)):
        raise lines.error(header, 'column "d" puts electrodes at depth: buried or in boreholes.')
    x, y, z = (columns.get(axis, np.zeros(count)) for axis in "xyz")
    if not z.any() and y_is_elevation(x, y, beside_z="z" in columns):
        y, z = z, y
    return np.column_stack([x, y, z])


def _columns(lines: Lines, header: Line, rows: list[Line]) -> dict[str, Floats]:
    names = _names(lines, header, rows[0], {"a", "m"}, {"s", "g"})
    table = lines.table(rows, len(names))
    if not names:
        usual = _UNNAMED.get(table.shape[1])
        # Whole numbers may be the electrodes of a scheme that holds no measurements.
        if usual is None or (table.shape[1] == 4 and not (table[:, 2] % 1).any()):
            raise lines.error(header, 'name the columns on the next line, as in "# a b m n r".')
        names = dict.fromkeys(usual.split(), "")
    if "z" in names and "r" not in names:  # impedance
        names = {"r" if name == "z" else name: unit for name, unit in names.items()}
    if names.get("err", "") == "ohm":
        names = {"err_ohm" if name == "err" else name: unit for name, unit in names.items()}
    if "t" in names and names.get("err") == "":
        names["err"] = names["t"]
    # pyGIMLi writes zeros in the columns that it does not use.
    return {
        name: in_si(column, name, unit, lines.where(header)) if name in _MEASURED else column
        for (name, unit), column in zip(names.items(), table.T, strict=True)
        if column.any() or name not in (*_MEASURED, "valid")
    }


def _layout(
    lines: Lines, rows: list[Line], columns: list[Floats], lowest: int, stations: int
) -> Integers:
    numbers = np.column_stack(columns)
    known = (numbers >= lowest) & (numbers <= stations) & (numbers == numbers.round())
    lines.require(known, rows, f"station numbers from {lowest} to {stations}")
    return numbers.astype(int) - 1


def _ground(lines: Lines, readings: int) -> Floats | None:
    following = lines.peek()
    if following is None or not following.is_numbers:
        return None
    if len(following.fields) > 1:
        raise lines.error(following, f"the header promises {readings} readings, but more follow.")
    rows = lines.rows(lines.count("topography points", limits.READINGS), "topography points")
    if not rows:
        return None
    table = lines.table(rows)
    lines.require(np.isfinite(table), rows, "a topography point")
    return table[:, [0, -1 if table[:, -1].any() else 1]]
