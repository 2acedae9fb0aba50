"""A case's misses near one of its runs."""

import numpy as np

from backsolve.arrays import Floats, Integers
from backsolve.calibration.agents.inference.trail import Trail
from backsolve.calibration.agents.planner.forecast import Forecast
from backsolve.calibration.agents.planner.taylor import Taylor


class LocalModel:
    """The forecast, if any, plus a Taylor series of its errors. It is exact at the centre.

    changes: (near runs, m), of the misses from the centre's.
    metric: the trust region's, which is narrower along the parameters that act more sharply.
    """

    def __init__(
        self, trail: Trail, centre: int, near: Integers, taylor: Taylor, forecast: Forecast | None
    ) -> None:
        self.trail, self.taylor, self.forecast = trail, taylor, forecast
        self.place, self.misses = trail.places[centre], trail.misses[centre]
        self.changes = trail.wrap(trail.misses[near] - self.misses)
        self._plain = self._weights = taylor.weights(self.changes) if len(near) else self.changes
        if forecast is not None:
            errors = trail.misses[[centre, *near]] - forecast.over(trail.places[[centre, *near]])
            self._offset = errors[0]
            if len(near):
                self._weights = taylor.weights(trail.wrap(errors[1:] - errors[0]))
        rates = np.log(taylor.rates)
        self.metric = np.exp(0.5 * (rates - rates.mean()))

    def __call__(self, place: Floats) -> tuple[Floats, Floats]:
        change, slopes = self.taylor.at(place - self.place, self._weights)
        if self.forecast is None:
            return self.trail.wrap(self.misses + change), slopes
        misses, shared_slopes = self.forecast.at(place)
        return self.trail.wrap(misses + self._offset + change), slopes + shared_slopes

    def unaided(self, place: Floats) -> Floats:
        """The misses that the case's own runs alone would predict."""
        return self.misses + self.taylor.at(place - self.place, self._plain)[0]
