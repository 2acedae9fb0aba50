"""Several files: which of them are one line, and that line's recording."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from backsolve.errors import InputError
from backsolve.imaging.formats.companions import regular_slots
from backsolve.imaging.formats.recording import Recording
from backsolve.imaging.geometry import REMOTE, distinct_places
from backsolve.imaging.reciprocals import twins_of

# The median difference between a reading and its reciprocal, as a share, on one line.
_AGREEING = 0.1
_MOST_SHOTS_IN_A_PART = 2
# Comparing each file with every other would take minutes for a year of daily surveys.
_FILES_COMPARED = 8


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
    return _as_reciprocals(first, second)[1]


def _as_reciprocals(first: Recording, second: Recording) -> tuple[float, bool]:
    """The misfit of two files as each other's reciprocals, and whether a cable was reversed."""
    if not (first.kind == second.kind == "resistivity" and first.placed == second.placed):
        return np.inf, False
    repeats, as_written = (_misfit(first, second, reciprocal=flag) for flag in (False, True))
    turned = _misfit(first, reverse_cable(second, [first, second], ""), reciprocal=True)
    if turned < min(_AGREEING, repeats / 3, as_written / 3):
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


def group_files(recordings: Mapping[str, Recording]) -> list[list[str]]:
    """Files are one line if they are single shots into one spread, or each other's reciprocals."""
    lines: list[list[str]] = []
    for name, recording in recordings.items():
        find = _same_spread if recording.kind == "refraction" else _best_reciprocals
        if line := find(name, lines, recordings):
            line.append(name)
        else:
            lines.append([name])
    return lines


def _best_reciprocals(
    name: str, lines: list[list[str]], recordings: Mapping[str, Recording]
) -> list[str] | None:
    alone = [line for line in lines if len(line) == 1][-_FILES_COMPARED:]
    misfits = [_as_reciprocals(recordings[line[0]], recordings[name])[0] for line in alone]
    return alone[np.argmin(misfits)] if min(misfits, default=np.inf) < _AGREEING else None


def _same_spread(
    name: str, lines: list[list[str]], recordings: Mapping[str, Recording]
) -> list[str] | None:
    own = recordings[name]
    for line in lines:
        parts = [recordings[other] for other in line]
        if not (_is_a_part(own) and _is_a_part(parts[0])):
            continue
        if any(_shared(own, part, 1) >= 0.5 for part in parts):
            if twins := [other for other in line if _shared(own, recordings[other], 0)]:
                raise InputError(
                    f"{twins[0]} and {name} hold the same shot into the same geophones, so they "
                    "may be of one line or of two. Say --one-line, or give each line's files alone."
                )
            return line
    return None


def _is_a_part(recording: Recording) -> bool:
    picks = recording.kind == "refraction"
    return picks and len(np.unique(recording.layout[:, 0])) <= _MOST_SHOTS_IN_A_PART


def _shared(one: Recording, other: Recording, column: int) -> float:
    """The share of shots (column 0) or geophones (1) that stand at the same places."""
    places = [set(map(tuple, r.points[r.layout[:, column], :2].round(3))) for r in (one, other)]
    return len(places[0] & places[1]) / min(map(len, places))
