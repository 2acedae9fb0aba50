"""Stations that a file places a little differently each time it names them."""

from dataclasses import replace

import numpy as np

from backsolve.imaging.formats.recording import Recording
from backsolve.imaging.geometry import REMOTE

# Of the distance between stations that are certainly different.
_SAME_PLACE = 0.02


def merge_twins(recording: Recording) -> Recording:
    """Put twins at their mean, if they are so many that their gaps would pass for the spacing."""
    points, layout = recording.points, recording.layout
    if len(points) < 2:
        return recording
    order = points[:, np.ptp(points, axis=0).argmax()].argsort(kind="stable")
    gaps = np.linalg.norm(np.diff(points[order], axis=0), axis=1)
    near = gaps < _SAME_PLACE * _true_step(recording)
    if np.sum(near & (gaps > 1e-4)) < max(np.sum(~near), 1):
        return recording
    group = np.empty(len(points), dtype=int)
    group[order] = np.append(0, np.cumsum(~near))
    # Means of offsets from one member leave an unvarying coordinate exactly as it was.
    first = points[order][np.append(True, ~near)]
    sums = np.column_stack([np.bincount(group, axis) for axis in (points - first[group]).T])
    places = first + sums / np.bincount(group)[:, None]
    moved = np.linalg.norm(points - places[group], axis=1).max()
    note = f"{len(points)} positions were taken as {len(places)} stations, to {moved:.2g} m."
    recording = replace(recording, notes=(*recording.notes, note))
    if recording.numbered:
        return replace(recording, points=places[group])
    return replace(
        recording, points=places, layout=np.where(layout == REMOTE, REMOTE, group[layout])
    )


def _true_step(recording: Recording) -> float:
    """Between the electrodes of one reading, or neighbouring geophones of one shot."""
    layout = recording.layout
    if recording.kind == "refraction":
        shot, geophone = np.unique(layout, axis=0).T
        pairs = np.column_stack([geophone[:-1], geophone[1:]])[shot[:-1] == shot[1:]]
    else:
        pairs = layout[:, np.column_stack(np.triu_indices(4, 1))].reshape(-1, 2)
    ends = recording.points[pairs[(pairs != REMOTE).all(axis=1)]]
    steps = np.linalg.norm(ends[:, 0] - ends[:, 1], axis=1)
    return float(np.quantile(steps[steps > 0], 0.02)) if steps.any() else 0
