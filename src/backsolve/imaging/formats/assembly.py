"""From a recording to a survey: stations on a line, and each reading judged."""

from dataclasses import replace

import numpy as np

from backsolve import limits
from backsolve.arrays import Floats
from backsolve.errors import InputError
from backsolve.imaging import line
from backsolve.imaging.formats.recording import Recording
from backsolve.imaging.geometry import REMOTE, geometric_factors, offsets, usual_spacing
from backsolve.imaging.survey import ErrorModel, Survey, tabulate_readings

# First arrivals are never slower than this (m/s), and so times that imply it are in ms.
_SLOWEST = 20
_FASTEST = 20_000
# Instruments write a failed reading as 1e38 or the like.
_OVERFLOW = 1e12


def assemble(recording: Recording, name: str) -> Survey:
    """The survey, with the file's own errors (NaN where it has none)."""
    limits.READINGS.check(len(recording.layout), name)
    limits.STATIONS.check(len(recording.points), name)
    if not recording.placed:
        raise InputError(
            f"{name}: the electrodes are numbered but have no positions. "
            "Give an electrode file (--electrodes) or their spacing (--spacing)."
        )
    if recording.kind == "resistivity" and len(recording.points):
        recording = _set_remotes_apart(recording)
    stations, notes = _stations(recording, name)
    own = np.full(len(recording.value), np.nan) if recording.error is None else recording.error
    value, error = (np.where(np.abs(v) < _OVERFLOW, v, np.nan) for v in (recording.value, own))
    recording = replace(recording, value=value, error=error)
    judge = _judge_picks if recording.kind == "refraction" else _judge_resistances
    recording, faults = judge(recording, stations, name)
    if recording.flagged is not None:
        faults = {"marked invalid in the file": recording.flagged, **faults}
    dropped = np.select(list(faults.values()), list(faults), "")
    if (dropped != "").all():
        raise InputError(f"{name}: no usable reading ({', '.join(np.unique(dropped))}).")
    assert recording.error is not None
    return Survey(
        recording.kind,
        stations,
        tabulate_readings(
            recording.kind, recording.layout, recording.value, recording.error, dropped
        ),
        ErrorModel("file", ""),
        remotes=recording.remotes,
        format=recording.format,
        notes=recording.notes + notes,
        polarity=recording.polarity,
    )


def _set_remotes_apart(recording: Recording) -> Recording:
    """A fixed B or N, further from the other electrodes than they span, is a remote one."""
    for column, name in ((1, "b"), (3, "n")):
        points, layout = recording.points, recording.layout
        fixed = layout[0, column]
        others = np.setdiff1d(layout[:, ::2], REMOTE)
        if fixed == REMOTE or (layout[:, column] != fixed).any() or len(others) < 4:
            continue
        distance = np.linalg.norm(points[others] - points[fixed], axis=1).min()
        if distance <= np.linalg.norm(np.ptp(points[others], axis=0)):
            continue
        remotes = dict(recording.remotes)
        x, y, z = points[fixed].tolist()
        placeholder = abs(x) in (999, 9_999, 99_999, 999_999)
        note = f"Electrode {name.upper()} is remote, {distance:.4g} m from the line."
        if placeholder or np.ptp(points[others, 1]) > 0:
            note = f"Electrode {name.upper()}, at x = {x:g}, was taken as infinitely far."
        else:
            remotes[name] = (x, z, y - float(points[others[0], 1]))
        recording = replace(
            recording,
            points=np.delete(points, fixed, axis=0),
            layout=np.where(layout == fixed, REMOTE, layout - (layout > fixed)),
            remotes=remotes,
            notes=(*recording.notes, note),
        )
    return recording


def _stations(recording: Recording, name: str) -> tuple[Floats, tuple[str, ...]]:
    picks = recording.kind == "refraction"
    receivers = recording.receivers
    if len(receivers) < 2 or not np.ptp(recording.points[receivers], axis=0).any():
        raise InputError(f"{name}: the readings were all made at one place, so there is no line.")
    stations, notes = line.onto_line(recording.points, recording.points[receivers], name)
    line.require_surface(stations[receivers], "geophones" if picks else "electrodes", name)
    if picks:
        line.require_shallow(stations[recording.layout[:, 0]], stations[receivers], name)
    x, z = stations.T
    profile = stations[np.unique(x, return_index=True)[1]]
    if recording.ground is not None:
        ground = recording.ground[recording.ground[:, 0].argsort(kind="stable")]
        surface = np.interp(x, *ground.T)
        within = (x >= ground[0, 0]) & (x <= ground[-1, 0])
        if not z.any():
            z, profile = surface, np.vstack([ground, np.column_stack([x, surface])])
            profile = profile[np.unique(profile[:, 0], return_index=True)[1]]
            if not within.all():
                notes += (f"{np.sum(~within)} stations lie beyond the topography: taken as level.",)
        elif np.mean((surface - z)[within] > 0.5 * usual_spacing(stations)) > 0.2:
            raise InputError(
                f"{name}: the stations are buried, up to {np.max((surface - z)[within]):.3g} m "
                "below the listed topography. Only surface lines can be inverted."
            )
    if recording.along_ground and np.ptp(z) > 0:
        level = np.interp(x, profile[:, 0], line.horizontal_distances(profile, name))
        x = level + (x.min() - level.min())
        notes += ("x was distance along the ground, and is now horizontal distance.",)
    return np.column_stack([x, z]), notes


def _judge_resistances(
    recording: Recording, stations: Floats, name: str
) -> tuple[Recording, dict[str, np.ndarray]]:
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


def _judge_picks(
    recording: Recording, stations: Floats, name: str
) -> tuple[Recording, dict[str, np.ndarray]]:
    distance = offsets(stations, recording.layout)
    timed = (distance > 0) & (recording.value > 0) & np.isfinite(recording.value)
    speed = np.median(distance[timed] / recording.value[timed]) if timed.any() else _SLOWEST
    if not _SLOWEST / 1000 <= speed <= _FASTEST:
        raise InputError(
            f"{name}: the picks imply {speed:.3g} m/s. Give times in s or ms and distances in m."
        )
    if speed < _SLOWEST:
        assert recording.error is not None
        note = f"Times were taken as milliseconds: in seconds they imply {speed:.2g} m/s."
        recording = replace(
            recording,
            value=recording.value / 1000,
            error=recording.error / 1000,
            notes=(*recording.notes, note),
        )
    faults = {
        "zero offset": distance < 1e-4,
        "no value": ~np.isfinite(recording.value),
        "time is not positive": recording.value <= 0,
    }
    return recording, faults
