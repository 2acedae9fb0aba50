"""From the shared model's columns back to one case's misses."""

from collections.abc import Sequence

import numpy as np

from backsolve.arrays import Floats
from backsolve.calibration.agents.inference.trail import Trail
from backsolve.calibration.agents.planner.channel import Channel


class Reading:
    """Undoes each channel's warp, and reads each measured point off between two knots."""

    def __init__(self, channels: Sequence[Channel], trail: Trail) -> None:
        self.trail = trail
        widths = [len(channel.knots) * (2 if channel.period else 1) for channel in channels]
        self._centre, self._spread, self._knee = np.empty((3, sum(widths)))
        self._angles: list[tuple[slice, slice, float]] = []
        positions, first = {}, 0
        for channel, width in zip(channels, widths, strict=True):
            knots, span = len(channel.knots), slice(first, first + width)
            self._centre[span], self._spread[span] = channel.centre, channel.spread
            self._knee[span] = channel.knee
            if channel.period:
                cosine, sine = slice(first, first + knots), slice(first + knots, span.stop)
                self._angles.append((cosine, sine, channel.period / (2 * np.pi)))
            if (times := trail.times.get(channel.name)) is not None:
                positions[channel.name] = first + np.interp(times, channel.knots, np.arange(knots))
            first = span.stop
        position = np.concatenate([positions[name] for name in trail.times])
        self._left, self._right = position.astype(int), np.ceil(position).astype(int)
        self._share = position - self._left

    def misses(self, columns: Floats) -> Floats:
        """Along the last axis."""
        return self._misses(self._values(columns * self._spread + self._centre))

    def linearised(self, columns: Floats, changes: Floats) -> tuple[Floats, Floats]:
        """The misses (m,), and what small `changes` (columns, k) do to them (m, k)."""
        warped = columns * self._spread + self._centre
        values = self._values(warped)
        slopes = (np.hypot(values, self._knee) * self._spread)[:, None] * changes
        for cosine, sine, radian in self._angles:
            x, y = warped[cosine, None], warped[sine, None]
            turn = (x * changes[sine] - y * changes[cosine]) / (x * x + y * y + 1e-9)
            slopes[cosine] = radian * self._spread[cosine, None] * turn
        left = slopes[self._left]
        slopes = left + self._share[:, None] * (slopes[self._right] - left)
        return self._misses(values), slopes / self.trail.tolerance[:, None]

    def _values(self, warped: Floats) -> Floats:
        values = self._knee * np.sinh(np.clip(warped, -40, 40))
        for cosine, sine, radian in self._angles:
            values[..., cosine] = radian * np.arctan2(warped[..., sine], warped[..., cosine])
        return values

    def _misses(self, values: Floats) -> Floats:
        left, right = values[..., self._left], values[..., self._right]
        misses = (left + self._share * (right - left) - self.trail.measured) / self.trail.tolerance
        return self.trail.wrap(misses)
