"""Electrodes that a file places like any other, but that stood far from the line."""

from dataclasses import replace

import numpy as np

from backsolve.arrays import Integers
from backsolve.imaging.formats.recording import Recording
from backsolve.imaging.geometry import REMOTE

# What people type as x for "infinitely far".
_PLACEHOLDERS = (999, 9_999, 99_999, 999_999, 9_999_999)
_FEWEST_ON_THE_LINE = 4


def set_remotes_apart(recording: Recording) -> Recording:
    """Remote means further from the line than it is long, and at a placeholder or never moved."""
    marked = np.isin(np.abs(recording.points[:, 0]), _PLACEHOLDERS)
    line = np.setdiff1d(recording.receivers, np.flatnonzero(marked))
    far = [point for point in np.flatnonzero(marked).tolist() if _gap(recording, point, line)]
    for point in reversed(far):
        note = f"The electrode at x = {recording.points[point, 0]:.0f} was taken as infinitely far."
        recording = _without(recording, point, note)
    for column, name in ((1, "b"), (3, "n")):
        points, layout = recording.points, recording.layout
        fixed, line = layout[0, column], np.setdiff1d(layout[:, ::2], REMOTE)
        if fixed == REMOTE or (layout[:, column] != fixed).any():
            continue
        if gap := _gap(recording, fixed, line):
            note = f"Electrode {name.upper()} is remote, {gap:.4g} m from the line."
            if np.ptp(points[line, 1]) == 0:
                x, y, z = points[fixed].tolist()
                place = (x, z, y - float(points[line[0], 1]))
                recording = replace(recording, remotes=recording.remotes | {name: place})
            else:
                note += " In map coordinates it is taken as infinitely far."
            recording = _without(recording, fixed, note)
    return recording


def _gap(recording: Recording, point: int, line: Integers) -> float:
    """From the point to the line, or 0 if that is less than the line's length."""
    if len(line) < _FEWEST_ON_THE_LINE:
        return 0
    places = recording.points[line]
    gap = np.linalg.norm(places - recording.points[point], axis=1).min()
    return float(gap) if gap > np.linalg.norm(np.ptp(places, axis=0)) else 0


def _without(recording: Recording, point: int, note: str) -> Recording:
    layout = recording.layout
    return replace(
        recording,
        points=np.delete(recording.points, point, axis=0),
        layout=np.where(layout == point, REMOTE, layout - (layout > point)),
        notes=(*recording.notes, note),
    )
