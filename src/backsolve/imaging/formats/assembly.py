"""From a recording to a survey: stations on a line, and each reading judged."""

import numpy as np

from backsolve import limits
from backsolve.arrays import Floats
from backsolve.errors import InputError
from backsolve.imaging import line
from backsolve.imaging.formats.recording import Recording
from backsolve.imaging.formats.remotes import set_remotes_apart
from backsolve.imaging.formats.screening import screen
from backsolve.imaging.formats.twins import merge_twins
from backsolve.imaging.geometry import usual_spacing
from backsolve.imaging.survey import ErrorModel, Survey, tabulate_readings


def assemble(recording: Recording, name: str) -> Survey:
    """The survey, with the file's own errors (NaN where it has none)."""
    limits.READINGS.check(len(recording.layout), name)
    recording = merge_twins(recording)
    limits.STATIONS.check(len(recording.points), name)
    if not recording.placed:
        raise InputError(
            f"{name}: the electrodes are numbered but have no positions. "
            "Give an electrode file (--electrodes) or their spacing (--spacing)."
        )
    if recording.kind == "resistivity" and len(recording.points):
        recording = set_remotes_apart(recording)
    stations, notes = _stations(recording, name)
    recording, dropped = screen(recording, stations, name)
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
    profile = _by_x(stations)
    if recording.ground is not None:
        ground = recording.ground[recording.ground[:, 0].argsort(kind="stable")]
        surface = np.interp(x, *ground.T)
        within = (x >= ground[0, 0]) & (x <= ground[-1, 0])
        if z.any():
            _refuse_buried((surface - z)[within], usual_spacing(stations), name)
        else:
            z, profile = surface, _by_x(np.vstack([ground, np.column_stack([x, surface])]))
            if not within.all():
                notes += (f"{np.sum(~within)} stations lie beyond the topography: taken as level.",)
    if recording.along_ground and np.ptp(z) > 0:
        level = np.interp(x, profile[:, 0], line.horizontal_distances(profile, name))
        x = level + (x.min() - level.min())
        notes += ("x was distance along the ground, and is now horizontal distance.",)
    return np.column_stack([x, z]), notes


def _by_x(points: Floats) -> Floats:
    """The first point at each x, in order."""
    return points[np.unique(points[:, 0], return_index=True)[1]]


def _refuse_buried(depths: Floats, spacing: float, name: str) -> None:
    if np.mean(depths > 0.5 * spacing) > 0.2:
        raise InputError(
            f"{name}: the stations are buried, up to {depths.max():.3g} m "
            "below the listed topography. Only surface lines can be inverted."
        )
