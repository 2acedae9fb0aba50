"""Readings that must agree: repeats, and those with source and receiver exchanged."""

from dataclasses import dataclass, replace

import numpy as np

from backsolve.arrays import Flags, Floats, Integers
from backsolve.imaging.geometry import REMOTE, Remotes, distinct_places
from backsolve.imaging.survey import Survey

# Readings that differ from their mean by more errors than this cannot all be right.
_DISAGREEING = 3


@dataclass(frozen=True)
class Twins:
    """For each reading, its group of equivalent readings, numbered in order of appearance.

    sign: makes the values of a group comparable, since turning a dipole round changes the sign.
    exchanged: which of the two directions it was measured in.
    """

    group: Integers
    sign: Floats
    exchanged: Flags


def twins_of(stations: Floats, layout: Integers, remotes: Remotes | None = None) -> Twins:
    """Stations are matched by position."""
    places = np.where(layout == REMOTE, REMOTE, distinct_places(stations)[1][layout])
    sign = np.ones(len(layout))
    if layout.shape[1] == 2:
        source, receiver = places.T
    else:
        # Remote electrodes at known places are not interchangeable.
        if remotes:
            places[layout[:, 3] == REMOTE, 3] = REMOTE - 1
        dipoles = places.reshape(-1, 2, 2) + 2
        sign = np.where(dipoles[..., 0] < dipoles[..., 1], 1.0, -1.0).prod(axis=1)
        source, receiver = (dipoles.min(axis=2) * (len(stations) + 2) + dipoles.max(2)).T
    keys = np.minimum(source, receiver) * (len(stations) + 2) ** 2
    keys += np.maximum(source, receiver)
    _, first, group = np.unique(keys, return_index=True, return_inverse=True)
    return Twins(first.argsort().argsort()[group], sign, source > receiver)


def reciprocal_pairs(survey: Survey) -> tuple[Integers, Floats]:
    """The rows (pairs, 2) measured in both directions, and their values with the same sign rule."""
    twins = twins_of(survey.stations, survey.layout, survey.remotes)
    rows = np.full((len(twins.group), 2), -1)
    backwards = np.arange(len(twins.group))[::-1]
    backwards = backwards[np.argsort(survey.valid[backwards], kind="stable")]
    rows[twins.group[backwards], twins.exchanged[backwards].astype(int)] = backwards
    rows = rows[(rows >= 0).all(axis=1)]
    return rows, (survey.readings["value"].to_numpy() * twins.sign)[rows]


def valid_pairs(survey: Survey) -> tuple[Integers, Floats]:
    """Those of `reciprocal_pairs` in which neither reading was dropped."""
    rows, values = reciprocal_pairs(survey)
    valid = survey.valid[rows].all(axis=1)
    return rows[valid], values[valid]


def merge_reciprocals(survey: Survey) -> tuple[Survey, Integers]:
    """One reading for each group of valid twins, and the row there of every reading (-1: dropped).

    The value is the weighted mean. The part of the error that the twins' own scatter accounts for
    is averaged away, so a model that fits the means to their errors fits the raw readings to
    theirs. Twins that contradict each other get an error that spans them.
    """
    valid = survey.take(survey.valid)
    twins = twins_of(valid.stations, valid.layout, valid.remotes)
    group = twins.group
    value = valid.readings["value"].to_numpy() * twins.sign
    error = valid.readings["error"].to_numpy()
    rows = np.full(len(survey.readings), -1)
    rows[survey.valid] = group
    _, first, count = np.unique(group, return_index=True, return_counts=True)
    if len(first) == len(group):
        return valid, rows

    weight = np.bincount(group, error**-2.0)
    mean = np.bincount(group, value / error**2) / weight
    scatter = np.bincount(group, ((value - mean[group]) / error) ** 2) / count
    repeated, agreeing = count > 1, scatter < _DISAGREEING**2
    random = scatter[repeated & agreeing].mean() if (repeated & agreeing).any() else 0
    variance = np.where(agreeing, np.maximum(1 - random, 1 / count), scatter)
    merged = valid.take(first)
    readings = merged.readings.assign(
        value=np.where(repeated, mean, value[first]) * twins.sign[first],
        error=np.where(repeated, np.sqrt(variance * count / weight), error[first]),
    )
    return replace(merged, readings=readings), rows
