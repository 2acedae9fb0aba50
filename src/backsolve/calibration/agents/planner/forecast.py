"""The shared model as one case sees it."""

import numpy as np

from backsolve.arrays import Floats
from backsolve.calibration.agents.planner.experience import Setting
from backsolve.calibration.agents.planner.kernel import LEVEL_VARIANCE, matern
from backsolve.calibration.agents.planner.shared import SharedModel
from backsolve.calibration.agents.planner.trail import Trail


class Forecast:
    """A case's misses, in tolerances, as the shared model expects them at any place.

    All surfaces are stacked, so that one evaluation is a handful of array operations.
    Shapes: s surfaces, r remembered runs, c columns, n parameters, m measured points.
    """

    def __init__(self, shared: SharedModel, setting: Setting, trail: Trail) -> None:
        surfaces, size = shared.surfaces(), shared.size
        self.trail, self.cases = trail, shared.cases
        self.places = shared.inputs[:, :size] + 0.5
        features, own = shared.features(setting), shared.cases == setting.number
        parts = zip(*(surface.kernel.parts() for surface in surfaces), strict=True)
        bending, slope, shares = map(np.array, parts)
        widths = [surface.weights.shape[1] for surface in surfaces]
        self._group = group = np.repeat(np.arange(len(surfaces)), widths)
        weights = np.zeros((len(group), len(own)))
        for surface, end, width in zip(surfaces, np.cumsum(widths), widths, strict=True):
            weights[end - width : end, surface.rows] = surface.weights.T
        owned = weights * own
        shares = shares[group]
        self._bending = bending[:, :size] ** 2  # (s, n)
        self._apart = bending[:, size:] ** 2 @ ((shared.inputs[:, size:] - features) ** 2).T
        self._smooth = weights + shares[:, 1:2] * owned  # (c, r)
        linear = ((weights + shares[:, 2:3] * owned) @ shared.inputs) * slope[group] ** 2
        self._slope = linear[:, :size]
        self._level = LEVEL_VARIANCE * weights.sum(axis=1) + shares[:, 0] * owned.sum(axis=1)
        self._level += linear[:, size:] @ features - 0.5 * self._slope.sum(axis=1)
        self._offsets = shares[:, :1] * weights
        self._read_channels(shared)

    @classmethod
    def of(cls, shared: SharedModel, setting: Setting, trail: Trail) -> "Forecast | None":
        """None until every target of the case has been learned."""
        if shared.contrasts < shared.size:
            return None
        known = {c.name for surface in shared.surfaces() for c in surface.channels}
        return cls(shared, setting, trail) if known >= trail.case.targets.keys() else None

    def _read_channels(self, shared: SharedModel) -> None:
        """Note how each measured point is read off the columns: between two of them."""
        columns = len(self._group)
        self._centre, self._spread, self._knee = np.empty((3, columns))
        self._angles: list[tuple[slice, slice, float]] = []
        readings, first = {}, 0
        for channel in (c for surface in shared.surfaces() for c in surface.channels):
            knots = len(channel.knots)
            span = slice(first, first + knots * (2 if channel.period else 1))
            self._centre[span], self._spread[span] = channel.centre, channel.spread
            self._knee[span] = channel.knee
            if channel.period:
                halves = slice(first, first + knots), slice(first + knots, span.stop)
                self._angles.append((*halves, channel.period / (2 * np.pi)))
            if (times := self.trail.times.get(channel.name)) is not None:
                readings[channel.name] = first + np.interp(times, channel.knots, np.arange(knots))
            first = span.stop
        position = np.concatenate([readings[name] for name in self.trail.times])
        self._left, self._right = position.astype(int), np.ceil(position).astype(int)
        self._share = position - self._left

    def at(self, place: Floats) -> tuple[Floats, Floats]:
        """The misses (m,) and their Jacobian (m, n)."""
        steps = self.places - place
        smooth, falling = matern(self._bending @ (steps * steps).T + self._apart)
        columns = np.einsum("cr,cr->c", self._smooth, smooth[self._group])
        columns += self._level + self._slope @ place
        slopes = ((self._smooth * falling[self._group]) @ steps) * self._bending[self._group]
        return self._misses(columns, slopes + self._slope)

    def over(self, places: Floats) -> Floats:
        """The misses (places, m)."""
        squares = (self.places - places[:, None]) ** 2 @ self._bending.T + self._apart.T
        smooth = matern(squares)[0].transpose(2, 0, 1)
        columns = self._level + places @ self._slope.T
        for surface, block in enumerate(smooth):
            members = self._group == surface
            columns[:, members] += block @ self._smooth[members].T
        return self._read(self._values(columns * self._spread + self._centre))

    def deviations(self, place: Floats) -> Floats:
        """(m, cases): how the misses would shift if this case were like each earlier one."""
        numbers = np.unique(self.cases)[-60:]
        offsets = self._offsets @ (self.cases[:, None] == numbers)
        steps = self.places - place
        smooth, _ = matern(self._bending @ (steps * steps).T + self._apart)
        columns = np.einsum("cr,cr->c", self._smooth, smooth[self._group])
        return self._misses(columns + self._level + self._slope @ place, offsets)[1]

    def _values(self, warped: Floats) -> Floats:
        values = self._knee * np.sinh(np.clip(warped, -40, 40))
        for cosine, sine, radian in self._angles:
            values[..., cosine] = radian * np.arctan2(warped[..., sine], warped[..., cosine])
        return values

    def _read(self, values: Floats) -> Floats:
        left, right = values[..., self._left], values[..., self._right]
        misses = (left + self._share * (right - left) - self.trail.measured) / self.trail.tolerance
        return self.trail.wrap(misses)

    def _misses(self, columns: Floats, changes: Floats) -> tuple[Floats, Floats]:
        """From columns and changes in them to misses and changes in those."""
        warped = columns * self._spread + self._centre
        values = self._values(warped)
        slopes = (np.hypot(values, self._knee) * self._spread)[:, None] * changes
        for cosine, sine, radian in self._angles:
            x, y = warped[cosine, None], warped[sine, None]
            turn = (x * changes[sine] - y * changes[cosine]) / (x * x + y * y + 1e-9)
            slopes[cosine] = radian * self._spread[cosine, None] * turn
        left = slopes[self._left]
        slopes = left + self._share[:, None] * (slopes[self._right] - left)
        return self._read(values), slopes / self.trail.tolerance[:, None]
