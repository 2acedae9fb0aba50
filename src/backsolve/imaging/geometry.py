"""Distances between stations, and what they imply over a flat, uniform earth."""

from collections.abc import Mapping

import numpy as np

from backsolve.arrays import Floats, Integers

REMOTE = -1
Remotes = Mapping[str, tuple[float, float, float]]


def geometric_factors(stations: Floats, layout: Integers, remotes: Remotes | None = None) -> Floats:
    """k = 2 pi / (1/AM - 1/BM - 1/AN + 1/BN) in metres, so that apparent resistivity is k R.

    Distances are straight lines. k is signed, and NaN where two electrodes coincide or a uniform
    earth gives no voltage. stations: (stations, 2 or 3). layout: (readings, 4).

    >>> geometric_factors(np.array([[0, 0], [1, 0], [2, 0], [3, 0]]), np.array([[0, 3, 1, 2]]))
    array([6.28318531])
    """
    a, b, m, n = (_places(stations, layout[:, i], name, remotes) for i, name in enumerate("abmn"))
    with np.errstate(divide="ignore", invalid="ignore"):
        terms = 1 / np.linalg.norm([a - m, b - m, a - n, b - n], axis=2)
        terms[np.isnan(terms)] = 0
        total = terms[0] - terms[1] - terms[2] + terms[3]
        return np.where(np.abs(total) > 1e-10 * terms.max(axis=0), 2 * np.pi / total, np.nan)


def _places(stations: Floats, rows: Integers, name: str, remotes: Remotes | None) -> Floats:
    """(readings, 3), NaN at infinity."""
    places = np.zeros((len(rows), 3))
    places[:, : stations.shape[1]] = stations[rows]
    places[rows == REMOTE] = (remotes or {}).get(name, np.nan)
    return places


def offsets(stations: Floats, layout: Integers) -> Floats:
    """The straight distance from each shot to its geophone."""
    return np.linalg.norm(stations[layout[:, 0]] - stations[layout[:, 1]], axis=1)


def usual_spacing(stations: Floats) -> float:
    """The median distance between neighbouring stations, along the ground."""
    steps = np.linalg.norm(np.diff(np.unique(stations, axis=0), axis=0), axis=1)
    return float(np.median(steps)) if len(steps) else 0.0


def distinct_places(points: Floats) -> tuple[Floats, Integers]:
    """The points that differ by a tenth of a millimetre, sorted, and each point's row there."""
    _, first, rows = np.unique(points.round(4) + 0, axis=0, return_index=True, return_inverse=True)
    return points[first], rows.ravel()
