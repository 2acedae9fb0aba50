"""The planner's own unit box."""

import numpy as np

from backsolve.arrays import Floats
from backsolve.calibration.parameter import Box

# A lower bound far below the upper one often just stands for zero.
MOST_STRETCH = 30.0


class Coordinates:
    """Positive parameters tend to act by factors, so they are searched on a log-like scale.

    A *point* is in the problem's unit box and a *place* is in this one. The two agree for
    parameters that are already logarithmic, may be negative or have a prior.
    """

    def __init__(self, box: Box) -> None:
        self.size = len(box)
        stretched = (box.lower > 0) & ~box.log & np.isinf(box.prior_spread)
        ratio = np.divide(box.upper, box.lower, out=np.ones(self.size), where=stretched)
        self.stretch = np.clip(ratio - 1, 1e-9, MOST_STRETCH)
        self.span = np.log1p(self.stretch)
        self.start = self.place(box.start)
        self.prior_mean = box.prior_mean
        self.prior_precision = box.prior_spread**-2.0

    def place(self, point: Floats) -> Floats:
        return np.log1p(self.stretch * point) / self.span

    def point(self, place: Floats) -> Floats:
        return np.clip(np.expm1(self.span * place) / self.stretch, 0, 1)

    def adopt(self, places: Floats, stretch: Floats) -> Floats:
        """Places that were noted under another `stretch`, as when a prior has since been added."""
        if np.array_equal(stretch, self.stretch):
            return places
        return self.place(np.expm1(np.log1p(stretch) * places) / stretch)
