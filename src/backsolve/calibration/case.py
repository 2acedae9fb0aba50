"""One patient, catchment or battery: what is known of it and what was measured."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from backsolve.arrays import Flags, Floats
from backsolve.calibration.tolerance import short_way_round

NO_TARGET = "no target"


@dataclass(frozen=True, eq=False)
class Target:
    """One measured output. A number is an array of one.

    measured, tolerance, noise: (points,), of the measured points only.
    observed: which points of the model's output were measured.
    estimate_noise: `noise` gives relative weights only; its level comes from the residuals.
    """

    measured: Floats
    tolerance: Floats
    noise: Floats
    observed: Flags
    is_curve: bool = False
    estimate_noise: bool = False
    period: float | None = None

    def difference(self, output: Floats) -> Floats:
        """Model minus measurement, the short way round if periodic."""
        return short_way_round(output[self.observed] - self.measured, self.period)

    def misfit(self, output: Floats) -> float:
        """In tolerances; the root mean square for a curve."""
        scaled = self.difference(output) / self.tolerance
        return float(np.sqrt(scaled @ scaled / len(scaled)))


@dataclass(frozen=True, eq=False)
class Case:
    """inputs: what the model receives. context: in the order of ``Problem.context``.

    lacking: why the case cannot be fitted, or "".
    """

    name: str
    inputs: dict[str, Any]
    context: Floats
    targets: dict[str, Target]
    lacking: str = ""

    def misfits(self, outputs: Mapping[str, Floats]) -> Floats:
        """One per target, in tolerances."""
        return np.array([target.misfit(outputs[name]) for name, target in self.targets.items()])

    def residuals(self, outputs: Mapping[str, Floats]) -> Floats:
        """One per measured point, in units of its noise."""
        return np.concatenate(
            [t.difference(outputs[name]) / t.noise for name, t in self.targets.items()]
        )

    def is_met_by(self, outputs: Mapping[str, Floats]) -> bool:
        return bool(self.misfits(outputs).max() <= 1)
