"""Readings as sums of potentials between pairs of electrodes."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from backsolve.arrays import Floats, Integers
from backsolve.imaging.survey import REMOTE, Survey

# The terms AM, AN, BM and BN of a reading.
_CURRENT, _POTENTIAL = [0, 0, 1, 1], [2, 3, 2, 3]
_SIGNS = np.array([1.0, -1.0, -1.0, 1.0])


def term_distances(survey: Survey) -> Floats:
    """(readings, 4): AM, AN, BM and BN in metres, infinite for a remote with no known place."""
    layout = survey.layout
    places = np.pad(survey.stations, ((0, 0), (0, 1)))[layout]
    for column, name in enumerate("abmn"):
        partner = {"a": "b", "m": "n"}.get(name, name)
        places[layout[:, column] == REMOTE, column] = survey.remotes.get(partner, np.nan)
    offsets = places[:, _CURRENT] - places[:, _POTENTIAL]
    distances = np.sqrt(np.einsum("rtc,rtc->rt", offsets, offsets))
    return np.where(np.isnan(distances), np.inf, distances)


def _one_over(distances: Floats) -> Floats:
    """1 / distance, and nothing for a term whose electrodes coincide."""
    return np.divide(1, distances, out=np.zeros_like(distances), where=distances > 0)


def median_depths(survey: Survey) -> Floats:
    """The depth above which a uniform earth gives half of each reading (Edwards, 1977)."""
    distances = term_distances(survey)
    distances[distances == 0] = np.inf
    half = (_SIGNS / distances).sum(axis=1) / 2
    longest = np.where(np.isfinite(distances), distances, 0).max(axis=1)
    depth, step = longest / 16, 4.0
    for _ in range(8):
        below = (1 / np.sqrt(distances**2 + 4 * depth[:, None] ** 2)) @ _SIGNS
        depth = np.where(np.abs(below) > np.abs(half), depth * step, depth / step)
        step **= 0.5
    return depth


@dataclass(frozen=True)
class Electrodes:
    """x: the distinct places in use, rising. pairs: (readings, 4, 2), rows of `x`, lower first.

    weights: (readings, 4), the sign of each term, or 0 where an electrode is infinitely far.
    distances: (readings, 4), on the line. uniform: each reading over level ground of 1 ohm m.
    """

    x: Floats
    pairs: Integers
    weights: Floats
    distances: Floats
    uniform: Floats

    @classmethod
    def of(cls, survey: Survey, *, place_remotes: bool) -> Self:
        """Remotes that are not placed on the line enter through `uniform` alone."""
        layout, true = survey.layout, term_distances(survey)
        x = np.where(layout == REMOTE, np.nan, survey.stations[layout, 0])
        if place_remotes:
            for name, place in _stand_ins(survey).items():
                for column in {"b": (0, 1), "n": (2, 3)}[name]:
                    x[layout[:, column] == REMOTE, column] = place
        places = np.unique(x[np.isfinite(x)])
        index = np.searchsorted(places, x)
        distances = np.nan_to_num(np.abs(x[:, _CURRENT] - x[:, _POTENTIAL]))
        present = distances > 0
        pairs = np.sort(np.stack([index[:, _CURRENT], index[:, _POTENTIAL]], axis=2), axis=2)
        # An absent term borrows a pair from its reading, so that it asks for no other field.
        spare = pairs[np.arange(len(pairs)), present.argmax(axis=1)]
        pairs = np.where(present[..., None], pairs, spare[:, None]).clip(max=len(places) - 1)
        remote = (layout[:, _CURRENT] == REMOTE) | (layout[:, _POTENTIAL] == REMOTE)
        # A stand-in's term keeps its apparent resistivity and takes the true distance.
        weights = _SIGNS * np.where(remote, distances * _one_over(true), present)
        uniform = _one_over(np.where(remote, true, distances)) @ _SIGNS / (2 * np.pi)
        return cls(places, pairs, weights, distances, uniform)

    @property
    def nearest(self) -> Floats:
        """For each electrode, the shortest distance over which it is used."""
        nearest = np.full(len(self.x), self.distances.max())
        present = self.distances > 0
        np.minimum.at(nearest, self.pairs[present].ravel(), self.distances[present].repeat(2))
        return nearest

    @property
    def extents(self) -> Floats:
        """(readings, 2): the x of each reading's outermost electrodes."""
        flat = self.pairs.reshape(-1, 8)
        return np.column_stack([self.x[flat.min(axis=1)], self.x[flat.max(axis=1)]])


def _stand_ins(survey: Survey) -> dict[str, float]:
    """Where on the line each known remote goes. One off the line goes as far beyond an end."""
    left, right = survey.stations[:, 0].min(), survey.stations[:, 0].max()
    middle, places = (left + right) / 2, {}
    for name, (x, _, offset) in survey.remotes.items():
        side = -1 if name == "b" else 1
        away = max(np.hypot(x - middle, offset), 0.75 * (right - left))
        places[name] = middle + side * away if abs(offset) > abs(x - middle) / 4 else x
    return places
