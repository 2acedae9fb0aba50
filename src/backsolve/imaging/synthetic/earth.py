"""An earth of layers and polygons under any topography."""

from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass

import numpy as np
from numpy.typing import ArrayLike

from backsolve.arrays import Flags, Floats
from backsolve.errors import InputError


@dataclass(frozen=True, eq=False)
class Layer:
    """value: in ohm m or m/s, at the layer's top. It rises by `gradient` with each metre below.

    thickness: in metres, or points (x, thickness) where it varies. The last layer has none.
    """

    value: float
    thickness: ArrayLike | None = None
    _: KW_ONLY
    gradient: float = 0.0

    def __post_init__(self) -> None:
        _check_value(self.value, "layer")
        if finite_numbers(self.gradient, "layer gradient").ndim:
            raise InputError(f"layer gradient: expected one number, got {self.gradient!r}.")
        if self.thickness is not None and (self.profile[:, 1] < 0).any():
            raise InputError(f"layer thickness: must not be negative, got {self.thickness!r}.")

    @property
    def profile(self) -> Floats:
        """(points, 2): x and thickness, level beyond the ends."""
        thickness = finite_numbers(self.thickness, "layer thickness")
        if thickness.ndim == 0:
            return np.array([[0.0, thickness]])
        return _profile(thickness, "layer thickness")


@dataclass(frozen=True, eq=False)
class Body:
    """A polygon of one value, in ohm m or m/s. corners: (x, z) in order, z being elevation."""

    value: float
    corners: ArrayLike

    def __post_init__(self) -> None:
        _check_value(self.value, "body")
        _points(self.corners, "body corners", fewest=3)

    def contains(self, x: Floats, z: Floats) -> Flags:
        """By whether a line to the right crosses the outline an odd number of times."""
        corners = np.asarray(self.corners, dtype=float)
        inside = np.zeros(x.shape, dtype=bool)
        for (x1, z1), (x2, z2) in zip(corners, np.roll(corners, 1, axis=0), strict=True):
            if z1 != z2:
                inside ^= ((z1 < z) != (z2 < z)) & (x < x1 + (z - z1) * (x2 - x1) / (z2 - z1))
        return inside


@dataclass(frozen=True, eq=False)
class Earth:
    """Layers from the ground down, with bodies laid over them in order.

    topography: points (x, z) of the ground, which is level beyond them. Layers follow it.

    >>> Earth([Layer(100, 5), Layer(10)]).sample([0, 0], [-2, -8])
    array([100.,  10.])
    """

    layers: Sequence[Layer]
    _: KW_ONLY
    bodies: Sequence[Body] = ()
    topography: ArrayLike | None = None

    def __post_init__(self) -> None:
        if self.topography is not None:
            _profile(self.topography, "topography")
        for name, parts, kind in (("layers", self.layers, Layer), ("bodies", self.bodies, Body)):
            if not isinstance(parts, Sequence) or not all(isinstance(p, kind) for p in parts):
                raise InputError(f"{name}: expected a list of {kind.__name__}, got {parts!r}.")
        if not self.layers or self.layers[-1].thickness is not None:
            raise InputError("layers: end with one that has no thickness, to fill all below.")
        for number, layer in enumerate(self.layers[:-1], 1):
            if layer.thickness is None:
                raise InputError(f"layer {number}: give it a thickness. Only the last has none.")

    @property
    def ground(self) -> Floats:
        """(points, 2), with x rising."""
        return (
            np.zeros((1, 2)) if self.topography is None else _profile(self.topography, "topography")
        )

    def elevation(self, x: ArrayLike) -> Floats:
        return np.interp(np.asarray(x, dtype=float), *self.ground.T)

    def sample(self, x: ArrayLike, z: ArrayLike) -> Floats:
        """The value at these points; NaN above the ground."""
        x, z = np.broadcast_arrays(np.asarray(x, dtype=float), np.asarray(z, dtype=float))
        below_top = self.elevation(x) - z
        values = np.full(x.shape, np.nan)
        for layer in self.layers:
            values = np.where(below_top >= 0, layer.value + layer.gradient * below_top, values)
            if layer.thickness is not None:
                below_top = below_top - np.interp(x, *layer.profile.T)
        for body in self.bodies:
            values = np.where(body.contains(x, z) & ~np.isnan(values), body.value, values)
        return values

    def check_bodies(self) -> None:
        """Corners given as depths would leave a body in the air, and silently change nothing."""
        for number, body in enumerate(self.bodies, 1):
            corners = np.asarray(body.corners, dtype=float)
            x, z = np.linspace(corners, np.roll(corners, 1, axis=0), 200).reshape(-1, 2).T
            if (z >= self.elevation(x)).all():
                raise InputError(
                    f"body {number}: it lies wholly above the ground. The z of a corner is its "
                    "elevation, so 5 m under ground at z = 0 is -5."
                )

    def sharp_edges(self) -> tuple[Floats, Floats]:
        """The x of upright boundaries and the depths of level ones, for a grid to follow."""
        profiles = [layer.profile for layer in self.layers[:-1]]
        x, depths = [], list(np.cumsum([profile[0, 1] for profile in profiles]))
        for body in self.bodies:
            corners = np.asarray(body.corners, dtype=float)
            x += list(corners[:, 0][corners[:, 0] == np.roll(corners[:, 0], 1)])
            depth = self.elevation(corners[:, 0]) - corners[:, 1]
            depths += list(depth[depth == np.roll(depth, 1)])
        return np.unique(x), np.unique(depths)


def finite_numbers(given: object, what: str) -> Floats:
    try:
        numbers = np.asarray(given)
    except ValueError:
        numbers = np.asarray(None)
    if numbers.dtype.kind not in "iuf" or not np.isfinite(numbers).all():
        raise InputError(f"{what}: expected finite numbers, got {given!r}.")
    return numbers.astype(float)


def _check_value(value: float, what: str) -> None:
    if finite_numbers(value, f"{what} value").ndim or value <= 0:
        raise InputError(f"{what} value: expected one positive number, got {value!r}.")


def _points(given: object, what: str, fewest: int) -> Floats:
    points = finite_numbers(given, what)
    if points.ndim != 2 or points.shape[1] != 2 or len(points) < fewest:
        raise InputError(
            f"{what}: expected {fewest} or more pairs, as in [[0, -2], [10, -3], [5, -8]], "
            f"got {given!r}."
        )
    return points


def _profile(given: object, what: str) -> Floats:
    points = _points(given, what, fewest=1)
    points = points[points[:, 0].argsort()]
    repeated = points[1:, 0][np.diff(points[:, 0]) == 0]
    if len(repeated):
        raise InputError(f"{what}: x = {repeated[0]:g} is given twice. Give each x once.")
    return points
