"""Which stations each reading uses, for the usual electrode arrays and geophone spreads."""

from collections.abc import Callable, Iterator

import numpy as np

from backsolve.arrays import Floats, Integers
from backsolve.imaging.survey import REMOTE

# The electrodes A, B, M and N of one level, counted from the reading's leftmost.
Pattern = tuple[int, int, int, int]
LARGEST_FACTOR = 6  # n, beyond which a longer dipole keeps the voltage measurable


def _dipoles(span: int) -> Iterator[tuple[int, int]]:
    """Dipole lengths a, doubling, with each factor n that reaches further than those before."""
    length, reached = 1, 0
    while length <= span:
        for factor in range(reached // length + 1, LARGEST_FACTOR + 1):
            yield length, factor
        length, reached = 2 * length, length * LARGEST_FACTOR


def _wenner(span: int) -> list[Pattern]:
    return [(0, 3 * a, a, 2 * a) for a in range(1, span)]


def _schlumberger(span: int) -> list[Pattern]:
    return [(0, (2 * n + 1) * a, n * a, (n + 1) * a) for a, n in _dipoles(span)]


def _dipole_dipole(span: int) -> list[Pattern]:
    return [(a, 0, (n + 1) * a, (n + 2) * a) for a, n in _dipoles(span)]


def _pole_dipole(span: int) -> list[Pattern]:
    """Forward and reverse, since either alone skews the section."""
    dipoles = list(_dipoles(span // 2))
    forward = [(0, REMOTE, n * a, (n + 1) * a) for a, n in dipoles if 2 * n * a <= span]
    return forward + [(far, REMOTE, far - near, 0) for _, _, near, far in forward]


def _pole_pole(span: int) -> list[Pattern]:
    return [(0, REMOTE, n * a, REMOTE) for a, n in _dipoles(span) if 2 * n * a <= span]


def _gradient(span: int) -> list[Pattern]:
    """Seven potential dipoles between each pair of current electrodes."""
    return [(0, 9 * a, n * a, (n + 1) * a) for a in _lengths(span) for n in range(1, 8)]


def _lengths(span: int) -> list[int]:
    return sorted({round(1.5**power) for power in range(span.bit_length() * 2)})


ARRAYS: dict[str, Callable[[int], list[Pattern]]] = {
    "wenner": _wenner,
    "schlumberger": _schlumberger,
    "dipole-dipole": _dipole_dipole,
    "pole-dipole": _pole_dipole,
    "pole-pole": _pole_pole,
    "gradient": _gradient,
}


def array_levels(array: str, channels: int) -> Integers:
    """(levels, 4): the patterns that fit on a cable of `channels` electrodes."""
    patterns = np.array(ARRAYS[array](channels - 1), dtype=np.int64).reshape(-1, 4)
    return patterns[patterns.max(axis=1) < channels]


def roll_along(levels: Integers, stations: int) -> Integers:
    """(readings, 4): every level at every place on the line."""
    return np.concatenate(
        [
            np.where(level == REMOTE, REMOTE, level + np.arange(stations - level.max())[:, None])
            for level in levels
        ]
    )


def spread(geophones: Floats, shots: Floats, channels: int) -> tuple[Floats, Integers]:
    """The x of all stations, and (picks, 2): each shot into the `channels` nearest geophones."""
    x, place = np.unique(np.r_[geophones, shots].round(9), return_inverse=True)
    first = np.clip(np.searchsorted(geophones, shots) - channels // 2, 0, len(geophones) - channels)
    listening = place[first[:, None] + np.arange(channels)]
    layout = np.column_stack([np.repeat(place[len(geophones) :], channels), listening.ravel()])
    return x, layout[layout[:, 0] != layout[:, 1]]
