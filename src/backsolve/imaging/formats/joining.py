"""One line's recording from several files, of which some may have had the cable reversed."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from backsolve.errors import InputError
from backsolve.imaging.formats.companions import regular_slots
from backsolve.imaging.formats.recording import Recording
from backsolve.imaging.geometry import REMOTE, distinct_places
from backsolve.imaging.reciprocals import twins_of

# The median difference between a reading and its reciprocal, as a share, on one line.
AGREEING = 0.1


def join(parts: Sequence[Recording], name: str) -> Recording:
    """The readings of all parts in order, with stations matched by position."""
    first = parts[0]
    if len(parts) == 1:
        return first
    if len({(part.kind, part.placed) for part in parts}) > 1:
        raise InputError(f"{name}: different kinds of survey cannot be one line.")
    points, layouts = first.points, [part.layout for part in parts]
    same_points = all(np.array_equal(part.points, points) for part in parts)
    if not same_points:
        points, rows = distinct_places(np.vstack([part.points for part in parts]))
        starts = np.cumsum([0] + [len(part.points) for part in parts])
        layouts = [
            np.where(layout == REMOTE, REMOTE, rows[np.minimum(start + layout, len(rows) - 1)])
            for start, layout in zip(starts, layouts, strict=False)
        ]
    grounds = [part.ground for part in parts if part.ground is not None]
    return replace(
        first,
        format=", ".join(dict.fromkeys(part.format for part in parts)),
        points=points,
        layout=np.vstack(layouts),
        value=np.concatenate([part.value for part in parts]),
        error=np.concatenate([p.value * np.nan if p.error is None else p.error for p in parts]),
        flagged=np.concatenate(
            [np.zeros(len(p.value), bool) if p.flagged is None else p.flagged for p in parts]
        ),
        repeatability=any(part.repeatability for part in parts),
        along_ground=any(part.along_ground for part in parts),
        ground=np.vstack(grounds) if grounds else None,
        numbered=first.numbered and (same_points or not first.placed),
        notes=tuple(dict.fromkeys(note for part in parts for note in part.notes)),
    )


def reverse_cable(recording: Recording, line: Sequence[Recording], name: str) -> Recording:
    """The first electrode of `line` becomes the last. Resistances keep their sign."""
    points, layout = recording.points.copy(), recording.layout
    x = np.concatenate([part.points[:, 0] for part in line])
    notes = (*recording.notes, f"{name} was measured with the cable reversed.")
    if regular_slots(x) is not None and not np.ptp(points[:, 1:], axis=0).any():
        points[:, 0] = (x.min() + x.max() - points[:, 0]).round(6)
        points, rows = distinct_places(points)
        if not recording.placed:
            rows = points[rows, 0].astype(int)
            points = np.arange(rows.max() + 1.0)[:, None] * [1, 0, 0]
    else:
        order = points[:, 0].argsort(kind="stable")
        rows = order[::-1][order.argsort()]
    layout = np.where(layout == REMOTE, REMOTE, rows[layout])
    return replace(recording, points=points, layout=layout, notes=notes)


def seems_reversed(first: Recording, second: Recording) -> bool:
    """Whether `second` holds the reciprocals of `first` only once its cable is turned round."""
    return as_reciprocals(first, second)[1]


def as_reciprocals(first: Recording, second: Recording) -> tuple[float, bool]:
    """The misfit of two files as each other's reciprocals, and whether a cable was reversed."""
    if not (first.kind == second.kind == "resistivity" and first.placed == second.placed):
        return np.inf, False
    repeats, as_written = (_misfit(first, second, reciprocal=flag) for flag in (False, True))
    turned = _misfit(first, reverse_cable(second, [first, second], ""), reciprocal=True)
    if turned < min(AGREEING, repeats / 3, as_written / 3):
        return turned, True
    # Files that repeat each other are different lines or days, even if each has its reciprocals.
    return np.inf if np.isfinite(repeats) else as_written, False


def _misfit(first: Recording, second: Recording, *, reciprocal: bool) -> float:
    """The median difference from twins in the other file; infinite unless half have one."""
    both = join([first, second], "")
    twins, split = twins_of(both.points, both.layout), len(first.value)
    sizes = np.full((2, 2 * len(both.value)), np.nan)
    slots = 2 * twins.group + twins.exchanged
    sizes[0, slots[:split]] = np.abs(first.value)
    sizes[1, slots[split:] ^ reciprocal] = np.abs(second.value)
    one, other = sizes[:, (np.isfinite(sizes) & (sizes > 0)).all(axis=0)]
    if len(one) < 0.5 * min(split, len(second.value)):
        return np.inf
    return float(np.median(2 * np.abs(one - other) / (one + other)))
