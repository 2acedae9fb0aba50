"""Which of several files are one line."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from backsolve.errors import InputError
from backsolve.imaging.formats.joining import AGREEING, as_reciprocals
from backsolve.imaging.formats.recording import Recording

_MOST_SHOTS_IN_A_PART = 2
# Comparing each file with every other would take minutes for a year of daily surveys.
_FILES_COMPARED = 8


class _Part(NamedTuple):
    """Where the stations stand in a file of a shot or two."""

    shots: set[tuple[float, ...]]
    geophones: set[tuple[float, ...]]


def group_files(recordings: Mapping[str, Recording]) -> list[list[str]]:
    """Files are one line if they are single shots into one spread, or each other's reciprocals."""
    parts = {name: part for name, recording in recordings.items() if (part := _part(recording))}
    lines: list[list[str]] = []
    for name in recordings:
        if name in parts:
            line = _same_spread(name, lines, parts)
        else:
            line = _best_reciprocals(name, lines, recordings)
        if line:
            line.append(name)
        else:
            lines.append([name])
    return lines


def _part(recording: Recording) -> _Part | None:
    layout = recording.layout
    if recording.kind != "refraction" or len(np.unique(layout[:, 0])) > _MOST_SHOTS_IN_A_PART:
        return None
    return _Part(*(set(map(tuple, recording.points[rows, :2].round(3))) for rows in layout.T))


def _same_spread(name: str, lines: list[list[str]], parts: Mapping[str, _Part]) -> list[str] | None:
    own = parts[name]
    for line in lines:
        if line[0] in parts and any(_share_a_spread(own, parts[other]) for other in line):
            if twins := [other for other in line if own.shots & parts[other].shots]:
                raise InputError(
                    f"{twins[0]} and {name} hold the same shot into the same geophones, so they "
                    "may be of one line or of two. Say --one-line, or give each line's files alone."
                )
            return line
    return None


def _share_a_spread(one: _Part, other: _Part) -> bool:
    fewest = min(len(one.geophones), len(other.geophones))
    return 2 * len(one.geophones & other.geophones) >= fewest


def _best_reciprocals(
    name: str, lines: list[list[str]], recordings: Mapping[str, Recording]
) -> list[str] | None:
    alone = [line for line in lines if len(line) == 1][-_FILES_COMPARED:]
    misfits = [as_reciprocals(recordings[line[0]], recordings[name])[0] for line in alone]
    return alone[np.argmin(misfits)] if min(misfits, default=np.inf) < AGREEING else None
