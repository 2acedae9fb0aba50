"""Res2DInv data files: index-based arrays and the general array."""

from dataclasses import dataclass, field

import numpy as np

from backsolve import limits
from backsolve.arrays import Floats
from backsolve.imaging.formats.lines import Line, Lines
from backsolve.imaging.formats.recording import Recording, number_stations
from backsolve.imaging.formats.units import resistances

_GENERAL = 11
_WITH_N = (3, 6, 7)
_REFUSED = {
    8: "an equatorial dipole-dipole array, whose electrodes stand beside the line (3D)",
    12: "a borehole survey",
    13: "a borehole survey",
}
_FAR = np.nan
# A, B, M, N from the leftmost electrode, in units of a: a constant and a multiple of n.
_OFFSETS = {
    1: ([0, 3, 1, 2], [0, 0, 0, 0]),  # Wenner
    2: ([0, _FAR, 1, _FAR], [0, 0, 0, 0]),  # pole-pole
    3: ([1, 0, 1, 2], [0, 0, 1, 1]),  # dipole-dipole
    4: ([1, 0, 2, 3], [0, 0, 0, 0]),  # Wenner beta
    5: ([0, 2, 1, 3], [0, 0, 0, 0]),  # Wenner gamma
    6: ([0, _FAR, 0, 1], [0, 0, 1, 1]),  # pole-dipole
    7: ([0, 1, 0, 1], [0, 2, 1, 1]),  # Wenner-Schlumberger
}
_ELECTRODES_GIVEN = {4: [0, 1, 2, 3], 3: [0, 2, 3], 2: [0, 2]}


@dataclass
class _Header:
    spacing: float
    array: int
    quantity: str = "rhoa"
    remotes: dict[str, tuple[float, float, float]] = field(default_factory=dict)
    exact_factor: bool = False
    count: int = 0
    x_flag: int = 0
    has_ip: bool = False
    has_error: bool = False


def recognises(lines: Lines) -> bool:
    """Under any title, lines of one number: the spacing, an array code, and one more."""
    for start in range(min(6, len(lines.filled) - 2)):
        spacing, code, following = lines.filled[start : start + 3]
        if len(spacing.values) == len(code.values) == 1 and len(following.values) <= 1:
            if start == 0 and _title_is_number(lines):
                continue
            lines.place = start
            return spacing.values[0] > 0 and code.values[0] in (*_OFFSETS, _GENERAL, *_REFUSED)
    return False


def _title_is_number(lines: Lines) -> bool:
    """Then the spacing is on the second line, unless a blank or `#` title stands above."""
    return lines.filled[0].number == 1


def read(lines: Lines) -> Recording:
    recognises(lines)
    header = _header(lines)
    rows = lines.rows(header.count, "readings", least=3)
    if not rows:
        raise lines.error(lines.last, "the file holds no readings.")
    x, z, measured = (_general if header.array == _GENERAL else _indexed)(lines, rows, header)
    points, layout = number_stations(x, 0, z)
    along_ground = header.array == _GENERAL and header.x_flag == 2
    # The instrument knew the tape, which horizontal distances follow only with their elevations.
    taped = along_ground or _on_grid(points[:, 0], header.spacing)
    flat = points * [1, 1, 0] if taped else points
    remotes = header.remotes if header.exact_factor else None
    per_unit = resistances({header.quantity: np.ones(len(x))}, flat, layout, lines.name, remotes)
    notes = [] if lines.peek() else ["The closing zeros are missing; so is any topography list."]
    ground, flag = _topography(lines, header.count, points[:, 0])
    return Recording(
        "resistivity",
        "Res2DInv",
        points,
        layout,
        measured[:, 0] * per_unit,
        np.abs(measured[:, 1 + header.has_ip] * per_unit) if header.has_error else None,
        along_ground=flag == 2 if flag and not z.any() else along_ground,
        ground=ground,
        remotes=header.remotes,
        notes=tuple(notes),
    )


def _header(lines: Lines) -> _Header:
    (spacing,) = lines.numbers("the electrode spacing")
    header = _Header(spacing, int(lines.numbers("the array code")[0]))
    if header.array in _REFUSED:
        raise lines.error(
            lines.last,
            f"array {header.array} is {_REFUSED[header.array]}. "
            "Only 2D surface lines can be inverted.",
        )
    place = lines.place
    _options(lines, header)
    following = lines.peek(1)
    if header.array == _GENERAL and (lines.place == place or (following and not following.values)):
        lines.numbers("the sub-array code")
        _options(lines, header)
    header.count = lines.count("readings", limits.READINGS)
    header.x_flag = lines.choice("the kind of x", (0, 1, 2) if header.array == _GENERAL else (0, 1))
    header.has_ip = bool(lines.choice("the IP flag", (0, 1)))
    if header.has_ip:
        # The name and unit may be blank; the timing is the first line with numbers.
        while not lines.take("the IP timing").values:
            pass
    _options(lines, header)
    return header


def _options(lines: Lines, header: _Header) -> None:
    """The optional blocks, each of which opens with a line of words."""
    while (line := lines.peek()) and not line.values:
        lines.take("")
        if line.says("remote"):
            for name in "bn":
                if (label := lines.peek()) and not label.values and not label.says("factor"):
                    lines.take("")
                    x, y, z = lines.numbers("a remote electrode's x, y and z", 3)
                    header.remotes["n" if label.says("p2") else name] = (x, z, y)
        elif line.says("error"):
            header.has_error = True
            lines.skip_titles()
            lines.choice("the kind of error", (0,))
        elif line.says("factor used"):
            header.exact_factor = line.says("exact")
        elif line.says("geometric factor"):
            lines.choice("the kind of geometric factor", (0, 1))
        else:  # "Type of measurement", in any wording or language
            kind = lines.choice("the kind of measurement", (0, 1))
            header.quantity = "r" if kind else "rhoa"


def _indexed(lines: Lines, rows: list[Line], header: _Header) -> tuple[Floats, Floats, Floats]:
    leading = 3 if header.array in _WITH_N else 2
    table = lines.table(rows)
    if table.shape[1] < leading + 1 + header.has_ip + header.has_error:
        raise lines.unexpected(rows[0], "more columns, as the header says")
    if table.shape[1] > leading + (1 + header.has_ip) * (1 + header.has_error):
        raise lines.unexpected(rows[0], "fewer columns, as the header says")
    x, a = table[:, :1], table[:, 1:2]
    n = table[:, 2:3] if leading == 3 else np.ones_like(a)
    sound = (np.abs(table[:, :leading]) < 1e7) & (a > 0) & ((n > 0) | (header.array == 6))
    lines.require(sound, rows, "a position and a positive spacing")
    constant, per_n = _OFFSETS[header.array]
    offsets = a * (np.array(constant) + np.abs(n) * np.array(per_n))
    length = np.nanmax(offsets, axis=1, keepdims=True)
    offsets = np.where(n < 0, length - offsets, offsets)
    centres = [length / 2 if header.x_flag else np.zeros_like(length)]
    if header.x_flag and header.array == 6:
        # Programs differ on a pole-dipole's midpoint. The right one needs the fewest electrodes.
        current, near, far = (offsets[:, [i]] for i in (0, 2, 3))
        centres += [(current + near) / 2, (2 * current + near + far) / 4]
    choices = [_snapped(x + offsets - centre, header.spacing) for centre in centres]
    places = min(choices, key=lambda choice: len(np.unique(choice.round(4))))
    return places, np.zeros_like(places), table[:, leading:]


def _snapped(x: Floats, spacing: float) -> Floats:
    """Rounded midpoints and fractions such as n = 1.33 leave electrodes just off their places."""
    rests, counts = np.unique((x[np.isfinite(x)] % spacing).round(4), return_counts=True)
    origin = rests[counts.argmax()]
    nearest = origin + spacing * ((x - origin) / spacing).round()
    return np.where(np.abs(x - nearest) < 0.06 * spacing, nearest.round(6), x)


def _on_grid(x: Floats, spacing: float) -> bool:
    steps = (x - x[:1]) / spacing
    return bool(np.allclose(steps, steps.round(), atol=1e-3))


def _general(lines: Lines, rows: list[Line], header: _Header) -> tuple[Floats, Floats, Floats]:
    least = 1 + header.has_ip + header.has_error
    places, measured = np.full((len(rows), 4, 2), _FAR), np.empty((len(rows), least))
    extras = None
    for reading, row in enumerate(rows):
        if not row.is_numbers or row.values[0] not in _ELECTRODES_GIVEN:
            raise lines.unexpected(row, "4, 3 or 2 electrodes, their x and z, and a value")
        given = _ELECTRODES_GIVEN[int(row.values[0])]
        coordinates, rest = row.values[1 : 1 + 2 * len(given)], row.values[1 + 2 * len(given) :]
        extras = extras or max(len(rest), least)
        if len(rest) != extras or np.isnan(coordinates).any():
            raise lines.unexpected(row, f"{1 + 2 * len(given) + extras} numbers")
        places[reading, given] = np.reshape(coordinates, (-1, 2))
        measured[reading] = rest[:least]
    return places[..., 0], np.nan_to_num(places[..., 1]), measured


def _topography(lines: Lines, readings: int, x: Floats) -> tuple[Floats | None, int]:
    """The points, and whether their x is horizontal (1) or along the ground (2)."""
    if (line := lines.peek()) and len(line.values) > 2 and any(line.values):
        raise lines.error(line, f"the header promises {readings} readings, but more follow.")
    # People also paste the list after the closing zeros.
    for place in range(lines.place, len(lines.filled)):
        if lines.filled[place].says("topography in") or (
            place == lines.place and lines.filled[place].says("topo")
        ):
            lines.place = place + 1
        if lines.place > place or any(lines.filled[place].values):
            break
    if not (line := lines.peek()) or not any(line.values):
        return None, 0
    flag = lines.choice("the topography flag", (0, 1, 2))
    rows = lines.rows(lines.count("topography points", limits.READINGS), "topography points")
    if not rows:
        return None, 0
    ground = lines.table(rows, 2)
    lines.require(np.abs(ground) < 1e7, rows, "a point's x and elevation")
    line = lines.peek()
    if line and len(line.values) == 2 and any(line.values):
        raise lines.error(line, f"{len(rows)} topography points are promised, but more follow.")
    first = (
        int(line.values[0])
        if line and line.values[:1] and line.values[0] in range(1, len(rows) + 1)
        else 0
    )
    if first and len(x):
        # The list may be measured from another origin than the readings.
        shifted = ground + np.array([x.min() - ground[first - 1, 0], 0])
        if _covers(shifted, x) and not _covers(ground, x):
            ground = shifted
    return ground, flag


def _covers(ground: Floats, x: Floats) -> bool:
    return bool(ground[:, 0].min() <= x.min() + 1e-3 and ground[:, 0].max() >= x.max() - 1e-3)
