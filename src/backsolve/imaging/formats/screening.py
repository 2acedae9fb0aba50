"""Which readings cannot be used, and which files have their signs or time unit awry."""

from dataclasses import replace
from typing import TypeAlias

import numpy as np

from backsolve.arrays import Flags, Floats
from backsolve.errors import InputError
from backsolve.imaging.formats.recording import Recording
from backsolve.imaging.geometry import REMOTE, geometric_factors, offsets

# The readings to drop, by reason. The first reason that applies is given.
Faults: TypeAlias = dict[str, Flags]

# First arrivals are never slower than this (m/s), and so times that imply it are in ms.
_SLOWEST = 20
_FASTEST = 20_000
# Instruments write a failed reading as 1e38 or the like.
_OVERFLOW = 1e12


def screen(recording: Recording, stations: Floats, name: str) -> tuple[Recording, np.ndarray]:
    """The recording in ohm or seconds, and for each reading "" or the reason to drop it."""
    value = np.where(np.abs(recording.value) < _OVERFLOW, recording.value, np.nan)
    recording = replace(recording, value=value)
    if recording.kind == "refraction":
        recording, faults = _judge_picks(recording, stations, name)
    else:
        recording, faults = _judge_resistances(recording, stations)
    if recording.flagged is not None:
        faults = {"marked invalid in the file": recording.flagged, **faults}
    dropped = np.select(list(faults.values()), list(faults), "")
    if (dropped != "").all():
        raise InputError(f"{name}: no usable reading ({', '.join(np.unique(dropped))}).")
    own = value * np.nan if recording.error is None else recording.error
    return replace(recording, error=np.where(np.abs(own) < _OVERFLOW, own, np.nan)), dropped


def _judge_resistances(recording: Recording, stations: Floats) -> tuple[Recording, Faults]:
    layout, value, notes = recording.layout.copy(), recording.value.copy(), recording.notes
    for first in (0, 2):  # the solver expects B and N to be the remote ones
        turn = (layout[:, first] == REMOTE) & (layout[:, first + 1] != REMOTE)
        layout[turn, first : first + 2] = layout[turn, first : first + 2][:, ::-1]
        value[turn] *= -1
    factors = geometric_factors(stations, layout, recording.remotes)
    usable = np.isfinite(factors) & np.isfinite(value) & (value != 0)
    against = usable & ((factors < 0) != (value < 0))
    unsigned = not (recording.value < 0).any()
    if unsigned and against.sum() > max(2, 0.02 * usable.sum()):
        value[against] *= -1
        notes += (f"The file has no signs: {against.sum()} resistances took the layout's sign.",)
    elif against.sum() > 0.9 * usable.sum():
        recording, factors = replace(recording, polarity=-1), -factors
        notes += ("Nearly every sign opposes its layout: A and B were taken as exchanged.",)
    faults = {
        "electrodes coincide, or the layout gives no voltage": np.isnan(factors),
        "no value": ~np.isfinite(value),
        "zero reading": np.abs(value) < 1 / _OVERFLOW,
        "negative apparent resistivity": (factors < 0) != (value < 0),
    }
    return replace(recording, layout=layout, value=value, notes=notes), faults


def _judge_picks(recording: Recording, stations: Floats, name: str) -> tuple[Recording, Faults]:
    distance = offsets(stations, recording.layout)
    timed = (distance > 0) & (recording.value > 0) & np.isfinite(recording.value)
    speed = np.median(distance[timed] / recording.value[timed]) if timed.any() else _SLOWEST
    if not _SLOWEST / 1000 <= speed <= _FASTEST:
        raise InputError(
            f"{name}: the picks imply {speed:.3g} m/s. Give times in s or ms and distances in m."
        )
    if speed < _SLOWEST:
        note = f"Times were taken as milliseconds: in seconds they imply {speed:.2g} m/s."
        recording = replace(
            recording,
            value=recording.value / 1000,
            error=None if recording.error is None else recording.error / 1000,
            notes=(*recording.notes, note),
        )
    faults = {
        "zero offset": distance < 1e-4,
        "no value": ~np.isfinite(recording.value),
        "time is not positive": recording.value <= 0,
    }
    return recording, faults
