"""What an episode believes about its case: the shared forecast, corrected by its own runs."""

from collections.abc import Callable

import numpy as np

from backsolve.arrays import Floats, Integers
from backsolve.calibration.agents.planner.forecast import Forecast
from backsolve.calibration.agents.planner.taylor import Taylor, usual_logs
from backsolve.calibration.agents.planner.trail import Trail

# A neighbour whose misses are this many times the usual lies beyond a cliff.
CLIFF = 100.0
METRIC = 0.5
KEEP = 4


class LocalModel:
    """The misses around one run, through which it passes exactly."""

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
        self.metric = np.exp(METRIC * (rates - rates.mean()))

    def __call__(self, place: Floats) -> tuple[Floats, Floats]:
        change, slopes = self.taylor.at(place - self.place, self._weights)
        if self.forecast is None:
            return self.trail.wrap(self.misses + change), slopes
        misses, shared_slopes = self.forecast.at(place)
        return self.trail.wrap(misses + self._offset + change), slopes + shared_slopes

    def unaided(self, place: Floats) -> Floats:
        """The misses that the case's own runs alone would predict."""
        return self.misses + self.taylor.at(place - self.place, self._plain)[0]


class Belief:
    """Keeps score of whether the shared forecast helps, and leaves it out once it does not.

    trust: a running mean of the log of the error without the forecast over the error with it.
    """

    def __init__(self, trail: Trail, forecast: Callable[[], Forecast | None], trust: float) -> None:
        self.trail, self.forecast, self.trust = trail, forecast, trust
        self.size = trail.places.shape[1]
        self._logs, self._tuned_at = usual_logs(self.size), 0

    def around(self, centre: int) -> LocalModel:
        trail = self.trail
        near = self._neighbours(centre)
        taylor = Taylor(trail.places[near] - trail.places[centre], self._logs)
        if len(near) >= self.size and len(trail) > self._tuned_at:
            changes = trail.wrap(trail.misses[near] - trail.misses[centre])
            if changes.shape[1] > len(near):
                changes = np.asarray(np.linalg.qr(changes.T, mode="r")).T
            if changes.any():
                taylor = taylor.tuned(changes)
            self._logs, self._tuned_at = taylor.logs, len(trail)
        return LocalModel(trail, centre, near, taylor, self.forecast() if self.trust > 0 else None)

    def score(self, model: LocalModel, index: int) -> None:
        """Judge a model by a run that it had not seen."""
        if model.forecast is not None:
            place, misses = self.trail.places[index], self.trail.misses[index]
            aided = np.linalg.norm(self.trail.wrap(model(place)[0] - misses))
            unaided = np.linalg.norm(self.trail.wrap(model.unaided(place) - misses))
            advantage = np.log((unaided + 1e-100) / (aided + 1e-100)) - 0.1
            self.trust += 0.3 * (float(np.clip(advantage, -2, 2)) - self.trust)

    def _neighbours(self, centre: int) -> Integers:
        trail = self.trail
        steps = (trail.places - trail.places[centre]) * np.exp(self._logs[:-2])
        distances = np.linalg.norm(steps, axis=1)
        near = np.argsort(distances, kind="stable")
        near = near[distances[near] > 0][: KEEP * self.size + 8]
        if len(near) <= self.size:
            return near
        sizes = np.linalg.norm(trail.misses[near] - trail.misses[centre], axis=1)
        usual = np.median(sizes / distances[near]) * distances[near]
        return near[sizes <= CLIFF * (usual + np.linalg.norm(trail.misses[centre]))]
