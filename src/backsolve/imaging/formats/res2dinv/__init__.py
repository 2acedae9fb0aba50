"""Res2DInv data files: index-based arrays and the general array."""

import numpy as np

from backsolve.arrays import Floats
from backsolve.imaging.formats.lines import Lines
from backsolve.imaging.formats.recording import Recording, number_stations
from backsolve.imaging.formats.res2dinv.header import GENERAL, read_header, recognises
from backsolve.imaging.formats.res2dinv.rows import read_general, read_indexed
from backsolve.imaging.formats.res2dinv.trailer import (
    ALONG_GROUND,
    HORIZONTAL,
    read_topography,
    refuse_water,
)
from backsolve.imaging.formats.units import resistances

__all__ = ["read", "recognises"]


def read(lines: Lines) -> Recording:
    recognises(lines)
    header = read_header(lines)
    rows = lines.rows(header.count, "readings", least=3)
    if not rows:
        raise lines.error(lines.last, "the file holds no readings.")
    x, z, measured = (read_general if header.array == GENERAL else read_indexed)(
        lines, rows, header
    )
    points, layout = number_stations(x, 0, z)
    along_ground = header.array == GENERAL and header.x_flag == ALONG_GROUND
    # The instrument knew the tape, which horizontal distances follow only with their elevations.
    taped = along_ground or _on_grid(points[:, 0], header.spacing)
    flat = points * [1, 1, 0] if taped else points
    remotes = header.remotes if header.exact_factor else None
    per_unit = resistances({header.quantity: np.ones(len(x))}, flat, layout, lines.name, remotes)
    notes = [] if lines.peek() else ["The closing zeros are missing; so is any topography list."]
    if (line := lines.peek()) and len(line.values) > 2 and any(line.values):
        raise lines.error(line, f"the header promises {header.count} readings, but more follow.")
    ground, flag = read_topography(lines, points[:, 0])
    refuse_water(lines)
    if ground is not None and not z.any():
        # Exporters say "along the ground" unasked, so a list of the electrodes overrules them.
        if along_ground and flag == HORIZONTAL and not np.isin(ground[:, 0], points[:, 0]).all():
            ground = _by_tape(ground, points[:, 0].min())
        else:
            along_ground = flag == ALONG_GROUND
    return Recording(
        "resistivity",
        "Res2DInv",
        points,
        layout,
        measured[:, 0] * per_unit,
        np.abs(measured[:, 1 + header.has_ip] * per_unit) if header.has_error else None,
        along_ground=along_ground,
        ground=ground,
        remotes=header.remotes,
        notes=tuple(notes),
    )


def _by_tape(ground: Floats, start: float) -> Floats:
    """From horizontal x to distance along the ground. The two agree at `start`."""
    x, z = ground[ground[:, 0].argsort()].T
    tape = np.append(0, np.hypot(np.diff(x), np.diff(z)).cumsum())
    return np.column_stack([tape + np.clip(start, x[0], x[-1]) - np.interp(start, x, tape), z])


def _on_grid(x: Floats, spacing: float) -> bool:
    steps = (x - x[:1]) / spacing
    return bool(np.allclose(steps, steps.round(), atol=1e-3))
