"""One output of the model, in the form in which it is easiest to learn."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from backsolve.arrays import Floats
from backsolve.calibration.agents.planner.experience import Memory, thinned

# A knee this far above the values leaves them as they are.
STRAIGHT = 1e3


@dataclass(frozen=True, eq=False)
class Channel:
    """An output as columns of ``(asinh(value / knee) - centre) / spread``, one for each knot.

    That is linear below the knee and logarithmic above it. A curve is interpolated to the knots,
    which are times. An angle becomes its cosine and sine.
    """

    name: str
    knots: Floats
    period: float | None
    knee: float = 1.0
    centre: Floats | float = 0.0
    spread: float = 1.0

    @classmethod
    def of(cls, name: str, period: float | None, memories: Sequence[Memory]) -> "Channel":
        axes = [setting.axes[name] for setting in dict.fromkeys(m.setting for m in memories)]
        times = np.unique(np.concatenate(axes))
        if len(times) > (most := 3 * max(map(len, axes))):
            times = np.quantile(times, np.linspace(0, 1, most))
        return cls(name, times[thinned(len(times))], period)

    def raw(self, memories: Sequence[Memory]) -> Floats:
        """(memories, knots)"""
        if len(self.knots) == 1:
            return np.array([memory.outputs[self.name][:1] for memory in memories])
        curves = ((m.setting.axes[self.name], m.outputs[self.name]) for m in memories)
        return np.array([np.interp(self.knots, times, values) for times, values in curves])

    def columns(self, raw: Floats) -> Floats:
        if self.period:
            angle = raw * (2 * np.pi / self.period)
            warped = np.hstack([np.cos(angle), np.sin(angle)])
        else:
            warped = np.arcsinh(raw / self.knee)
        return (warped - self.centre) / self.spread

    def bent(self, raw: Floats, bend: float) -> "Channel":
        """Standardised, with the knee at `bend` times the typical size of the values."""
        sizes = np.abs(raw[raw != 0])
        typical = float(np.median(sizes)) if sizes.size else 1.0
        plain = replace(self, knee=bend * typical, centre=0.0, spread=1.0)
        columns = plain.columns(raw)
        spread = float(np.sqrt(columns.var(axis=0).mean()))
        return replace(plain, centre=columns.mean(axis=0), spread=max(spread, 1e-12))

    def log_stretch(self, raw: Floats) -> float:
        """The mean log derivative of the columns by the values, to compare likelihoods."""
        return -float(np.log(np.hypot(raw, self.knee)).mean() + np.log(self.spread))
