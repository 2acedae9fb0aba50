"""The readings. Each reader gives x and z, both (readings, 4), and the measured columns."""

import numpy as np

from backsolve.arrays import Floats
from backsolve.imaging.formats.lines import Line, Lines
from backsolve.imaging.formats.res2dinv.header import Header

_WITH_N = (3, 6, 7)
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


def read_indexed(lines: Lines, rows: list[Line], header: Header) -> tuple[Floats, Floats, Floats]:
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


def read_general(lines: Lines, rows: list[Line], header: Header) -> tuple[Floats, Floats, Floats]:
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
