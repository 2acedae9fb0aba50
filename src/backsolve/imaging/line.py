"""From coordinates as surveyed to distance and elevation along one surface line."""

import numpy as np

from backsolve.arrays import Floats
from backsolve.errors import InputError
from backsolve.imaging.geometry import distinct_places, usual_spacing

_HIGHEST_GROUND = 9_000
# A line may stray sideways by this share of its length, and be this much longer than straight.
_MOST_SIDEWAYS = 0.05
_MOST_WINDING = 1.1
_STEEPEST_GROUND = 3
_DEEPEST_CHARGE = 1.5


def y_is_elevation(x: Floats, y: Floats, *, beside_z: bool) -> bool:
    """pyGIMLi keeps a profile's elevation in y, where a map keeps its northing."""
    if np.abs(y).max() > _HIGHEST_GROUND or np.ptp(x) == 0:
        return False
    points = np.column_stack([x, y])
    straight = np.ptp(_along_and_across(points, points)[1]) < 0.02 * np.ptp(y)
    if not beside_z:
        return not (straight and np.ptp(y) > np.ptp(x))
    return not straight and not _steep_steps(points).any()


def onto_line(points: Floats, receivers: Floats, name: str) -> tuple[Floats, tuple[str, ...]]:
    """Stations as (x, z), and notes. `receivers`, the electrodes or geophones, define the line."""
    if np.ptp(points[:, 1]) == 0:
        return points[:, [0, 2]], ()
    along, across = _along_and_across(points[:, :2], receivers[:, :2])
    path = np.column_stack(_along_and_across(receivers[:, :2], receivers[:, :2]))
    path = distinct_places(path)[0]
    length, aside = np.ptp(path[:, 0]), np.abs(across).max()
    winding = np.linalg.norm(np.diff(path, axis=0), axis=1).sum()
    if aside > _MOST_SIDEWAYS * np.ptp(along) or winding > _MOST_WINDING * length:
        raise InputError(
            f"{name}: a 3D layout, with stations up to {aside:.3g} m to the side of a "
            f"{length:.4g} m line. Only 2D surface lines can be inverted: export each line alone."
        )
    if np.ptp(receivers[:, 1]) == 0:
        note = f"Shots up to {aside:.2g} m beside the line were moved onto it."
        return points[:, [0, 2]], (note,)
    if along[0] > along[-1]:
        along = -along
    east, north = points[along.argmin(), :2]
    note = (
        f"x and y are map coordinates; distance is measured from ({east:.2f}, {north:.2f}). "
        f"Stations are within {aside:.2f} m of a straight line."
    )
    return np.column_stack([along - along.min(), points[:, 2]]), (note,)


def _along_and_across(points: Floats, line: Floats) -> tuple[Floats, Floats]:
    centre = line.mean(axis=0)
    axes = np.linalg.eigh((line - centre).T @ (line - centre))[1]
    across, along = ((points - centre) @ axes).T
    return along, across


def _steep_steps(stations: Floats) -> np.ndarray:
    """Between neighbours in x: where one is well below the other, as no ground is."""
    steps = np.abs(np.diff(distinct_places(stations)[0], axis=0))
    usual = np.median(np.hypot(*steps.T)) if len(steps) else 0
    return (steps[:, 1] > _STEEPEST_GROUND * steps[:, 0]) & (steps[:, 1] > 0.3 * usual)


def require_surface(receivers: Floats, things: str, name: str) -> None:
    steep = _steep_steps(receivers)
    if steep.any():
        x = distinct_places(receivers)[0][steep.argmax(), 0]
        raise InputError(
            f"{name}: {things} lie one below another at x = {x:g} m, buried or in a borehole. "
            "Only surface lines can be inverted."
        )


def require_shallow(shots: Floats, geophones: Floats, name: str) -> None:
    """A charge may be a little below the geophones, but not by more than their spacing."""
    ground = distinct_places(geophones)[0]
    depth = (
        np.interp(shots[:, 0], ground[:, 0], ground[:, 1], left=-np.inf, right=-np.inf)
        - shots[:, 1]
    )
    if depth.max() > max(usual_spacing(ground), _DEEPEST_CHARGE):
        raise InputError(
            f"{name}: the shot at x = {shots[depth.argmax(), 0]:g} m is buried or in a borehole, "
            f"{depth.max():.3g} m down. Only surface lines can be inverted."
        )


def horizontal_distances(profile: Floats, name: str) -> Floats:
    """For (tape distance, elevation) in order along the ground. The first point keeps its x."""
    tape, z = profile.T
    steps, rises = np.diff(tape), np.abs(np.diff(z))
    if (rises > steps).any():
        where = (rises > steps).argmax()
        raise InputError(
            f"{name}: x is distance along the ground, but the ground changes by "
            f"{rises[where]:.4g} m in the {steps[where]:.4g} m after x = {tape[where]:g}. "
            "Check the elevations; electrodes in a borehole cannot be inverted."
        )
    return tape - np.append(0, np.cumsum(steps - np.sqrt(steps**2 - rises**2)))
