"""What the user knows and the instrument did not: true positions, elevations and spacing."""

import re
from dataclasses import replace

import numpy as np

from backsolve.arrays import Floats, Integers
from backsolve.errors import InputError
from backsolve.imaging.formats.lines import Lines
from backsolve.imaging.formats.recording import Recording
from backsolve.imaging.formats.units import in_si, split_unit
from backsolve.imaging.geometry import REMOTE, usual_spacing
from backsolve.imaging.line import y_is_elevation
from backsolve.tables.table import find_header, read_table
from backsolve.tables.text import FilePath, read_text

_COLUMNS = {
    **dict.fromkeys(("x", "easting", "east", "distance", "position"), "x"),
    **dict.fromkeys(("y", "northing", "north"), "y"),
    **dict.fromkeys(("z", "elevation", "elev", "height", "altitude", "h"), "z"),
    **dict.fromkeys(("label", "electrode", "number", "no", "id", "station"), "number"),
    **dict.fromkeys(("buried", "depth"), "buried"),
    "tape": "tape",
}
_TERRAIN_UNIT = re.compile(r"^[^\w\n]*units?\s*=\s*(\w+)", re.IGNORECASE | re.MULTILINE)


def with_spacing(recording: Recording, spacing: float) -> Recording:
    """Stretch the line so that its usual step is `spacing`. Resistances and times stay."""
    if isinstance(spacing, str) or not 0 < spacing < 1e6:
        raise InputError(f"spacing: expected a positive number of metres, got {spacing!r}.")
    nominal = 1.0
    if recording.placed:
        axes = [0, 1] if recording.along_ground else [0, 1, 2]
        nominal = usual_spacing(recording.points[recording.receivers][:, axes]) or 1.0
    scale = spacing / nominal
    relief = len(recording.points) and np.ptp(recording.points[:, 2]) > 0
    if scale != 1 and (relief or recording.ground is not None):
        raise InputError(
            f"spacing: the file has its own topography, at a spacing of {nominal:.4g} m. "
            "Give the true positions as an electrode file."
        )
    note = f"The spacing was set to {spacing:g} m"
    note += f"; the file says {nominal:.4g} m." if recording.placed else "."
    return replace(
        recording,
        points=recording.points * [scale, scale, 1],
        placed=True,
        notes=(*recording.notes, note),
    )


def with_electrodes(recording: Recording, path: FilePath) -> Recording:
    """The file's rows are the electrodes (or pick stations) in order, unless it numbers them."""
    columns = _read_positions(path)
    if "tape" in columns and "x" not in columns:
        columns["x"] = columns["tape"]
    x, y, z = (columns.get(axis, np.zeros(len(columns["x"]))) for axis in "xyz")
    if "z" not in columns and y_is_elevation(x, y, beside_z=False):
        y, z = z, y
    rows = _rows_for(recording, len(x), columns.get("number"), str(path))
    buried = np.count_nonzero(columns.get("buried", np.zeros(len(x)))[rows[recording.receivers]])
    if buried:
        raise InputError(
            f"{path}: {buried} electrodes are buried (under ground or water). "
            "Only surface lines can be inverted."
        )
    return replace(
        recording,
        points=np.column_stack([x, y, z]),
        layout=np.where(recording.layout == REMOTE, REMOTE, rows[recording.layout]),
        along_ground=columns["x"] is columns.get("tape"),
        ground=None,
        placed=True,
        notes=(*recording.notes, f"Positions are from {path}."),
    )


def _rows_for(recording: Recording, count: int, numbers: Floats | None, name: str) -> Integers:
    """The row of the electrode file for each of the recording's points."""
    places: Integers = np.arange(len(recording.points))
    if not recording.numbered and len(places) != count:
        # Some electrodes of the cable were not used.
        slots = regular_slots(recording.points[:, 0])
        if slots is None or slots.max() + 1 != count:
            raise InputError(
                f"{name}: {count} positions for {len(places)} stations. List each station once, "
                "in order along the line, or give the file as topography."
            )
        places = slots
    if numbers is not None and len(set(numbers)) < count:
        raise InputError(f"{name}: an electrode number is listed twice.")
    if numbers is not None and not recording.numbered:
        return numbers.argsort()[places]
    row_of = {n: row for row, n in enumerate(range(1, count + 1) if numbers is None else numbers)}
    for point in np.setdiff1d(recording.layout, REMOTE):
        if point + 1 not in row_of:
            raise InputError(f"{name}: {count} positions, and none for electrode {point + 1}.")
    return np.array([row_of.get(point + 1, 0) for point in places], dtype=int)


def regular_slots(x: Floats) -> Integers | None:
    """Each position's count of steps from the first, if all are on one evenly spaced cable."""
    steps = np.diff(np.unique(x.round(4)))
    if not len(steps):
        return None
    slots = (x - x.min()) / steps.min()
    return slots.round().astype(int) if np.allclose(slots, slots.round(), atol=0.01) else None


def with_topography(recording: Recording, path: FilePath) -> Recording:
    """Elevations at any points along the line, whose x is measured like the survey's."""
    columns = _read_positions(path)
    x = columns.get("tape", columns.get("x"))
    z = columns.get("z", columns.get("y"))
    if x is None or z is None or ("z" in columns and np.ptp(columns.get("y", 0)) > 0):
        raise InputError(
            f"{path}: topography is distance along the line and elevation. "
            "Give map coordinates as an electrode file."
        )
    stations = recording.points[recording.receivers, 0]
    if np.mean((stations >= x.min()) & (stations <= x.max())) < 0.5:
        raise InputError(
            f"{path}: x runs from {x.min():g} to {x.max():g} m, but the stations from "
            f"{stations.min():g} to {stations.max():g} m. Measure both from the same point."
        )
    along_ground = "tape" in columns or recording.along_ground
    note = f"Elevations are from {path}"
    note += "." if along_ground else ', with x taken as horizontal (if not, name it "tape").'
    return replace(
        recording,
        points=recording.points * [1, 1, 0],
        ground=np.column_stack([x, z]),
        along_ground=along_ground,
        notes=(*recording.notes, note),
    )


def _read_positions(path: FilePath) -> dict[str, Floats]:
    text, name = read_text(path), str(path)
    if _TERRAIN_UNIT.search(text) or not find_header(text, _score):
        return _bare_positions(Lines(text, name))
    table = read_table({name: text}, _score)
    columns = {}
    for place, header in enumerate(table.headers):
        word, unit = split_unit(header)
        quantity, cells = _COLUMNS.get(word), table.columns[place]
        if quantity == "buried":
            flat = ("", "0", "0.0", "0,0", "false", "no")
            columns[quantity] = np.array([cell.lower() not in flat for cell in cells], dtype=float)
        elif quantity and (quantity != "number" or all(map(str.isdecimal, cells))):
            columns[quantity] = in_si(table.numbers(place), word, unit, name)
            if (gaps := ~(np.abs(columns[quantity]) < 1e9)).any():
                raise InputError(f'{table.where(int(gaps.argmax()))}: no value for "{header}".')
    return columns


def _score(cells: list[str]) -> int:
    known = {_COLUMNS.get(split_unit(cell.lstrip("#"))[0]) for cell in cells} - {None}
    return len(known) if known & {"x", "tape"} and cells[0] != "#" else 0


def _bare_positions(lines: Lines) -> dict[str, Floats]:
    """Rows of `x z`, `x y z` or `number x y z`, or an AGI terrain file."""
    lines.skip_titles()
    unit, first = _TERRAIN_UNIT.search(lines.text), "x"
    if unit and lines.choice("the kind of distance", (1, 2)) == 2:
        first = "tape"
    rows = [line for line in lines.filled[lines.place :] if line.values]
    if not rows:
        raise InputError(f"{lines.name}: no positions. Expected rows of x and elevation.")
    table = lines.table(rows)
    lines.require(np.abs(table) < 1e9, rows, "coordinates")
    names = {2: [first, "z"], 3: ["x", "y", "z"], 4: ["number", "x", "y", "z"]}.get(table.shape[1])
    counts = np.array_equal(table[:, 0], np.arange(1, len(rows) + 1))
    if names is None or (len(names) == 3 and counts and np.ptp(table[:, 1]) > 0):
        raise lines.error(rows[0], 'name the columns in a first row, such as "number x z".')
    table = in_si(table, "x", unit[1].lower() if unit else "", lines.name)
    return dict(zip(names, table.T, strict=True))
