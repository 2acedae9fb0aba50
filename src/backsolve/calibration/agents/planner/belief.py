"""What an episode believes about its case, from the shared model and from its own runs."""

from typing import TypeAlias

import numpy as np

from backsolve.arrays import Floats, Integers
from backsolve.calibration.agents.inference.trail import Trail
from backsolve.calibration.agents.planner.algebra import compressed
from backsolve.calibration.agents.planner.chart import Chart
from backsolve.calibration.agents.planner.experience import Setting
from backsolve.calibration.agents.planner.forecast import Forecast
from backsolve.calibration.agents.planner.local_model import LocalModel
from backsolve.calibration.agents.planner.shared import SharedModel
from backsolve.calibration.agents.planner.taylor import Taylor, usual_logs

# A model of the case's misses over the whole box.
Landscape: TypeAlias = Forecast | Chart

FIRST_TRUST = 0.7
# A neighbour whose misses are this many times the usual lies beyond a cliff.
CLIFF = 100.0


class Belief:
    """Keeps score of whether the shared forecast helps, and leaves it out once it does not.

    trust: a running mean of the log of the error without the forecast over the error with it.
    is_noisy: whether the model has given different outputs at all but the same place.
    turn: which parameter to probe first, so that cases in parallel probe different ones.
    """

    def __init__(self, trail: Trail, shared: SharedModel, setting: Setting) -> None:
        self.trail, self.shared, self.setting = trail, shared, setting
        self.size, self.turn, self.trust = shared.size, setting.number - 1, FIRST_TRUST
        self.is_noisy = False
        self._logs, self._tuned_at = usual_logs(self.size), 0
        self._forecast: Forecast | None = None
        self._chart: Chart | None = None
        self._forecast_at = self._chart_at = -1

    @property
    def has_company(self) -> bool:
        """Whether any other case has taught the shared model."""
        return any(memory.setting is not self.setting for memory in self.shared.experience.memories)

    @property
    def is_guided(self) -> bool:
        return self.trust > 0 and self.has_company and self.forecast() is not None

    def forecast(self) -> Forecast | None:
        if self._forecast_at != self.shared.heard:
            self._forecast_at = self.shared.heard
            self._forecast = Forecast.of(self.shared, self.setting, self.trail)
        return self._forecast

    def landscape(self) -> Landscape:
        """The shared forecast where that can be trusted, or else a chart of the case's own runs."""
        if self.is_guided and self._forecast:
            return self._forecast
        if self._chart is None or self._chart_at != len(self.trail):
            self._chart, self._chart_at = Chart(self.trail, self._chart), len(self.trail)
        return self._chart

    def around(self, centre: int) -> LocalModel:
        trail, near = self.trail, self._neighbours(centre)
        taylor = Taylor(trail.places[near] - trail.places[centre], self._logs)
        self_sufficient = len(near) >= self.size
        if self_sufficient and len(trail) > self._tuned_at:
            changes = trail.wrap(trail.misses[near] - trail.misses[centre])
            if changes.any():
                taylor = taylor.tuned(compressed(changes))
            self._logs, self._tuned_at = taylor.logs, len(trail)
        forecast = None if self_sufficient and self.trust <= 0 else self.forecast()
        return LocalModel(trail, centre, near, taylor, forecast)

    def slopes(self, index: int) -> Floats:
        """The Jacobian at a run. Noise would swamp the short steps of a local model."""
        model = self.landscape().at if self.is_noisy else self.around(index)
        return model(self.trail.places[index])[1]

    def score(self, model: LocalModel, index: int) -> None:
        """Judge a model by a run that it had not seen."""
        if model.forecast is not None:
            place = self.trail.places[index]
            aided = self.trail.distance(index, model(place)[0])
            unaided = self.trail.distance(index, model.unaided(place))
            # A tie counts against the forecast, since the simpler model is then as good.
            advantage = np.log((unaided + 1e-100) / (aided + 1e-100)) - 0.1
            self.trust += 0.3 * (float(np.clip(advantage, -2, 2)) - self.trust)

    def _neighbours(self, centre: int) -> Integers:
        trail = self.trail
        steps = (trail.places - trail.places[centre]) * np.exp(self._logs[:-2])
        distances = np.linalg.norm(steps, axis=1)
        near = np.argsort(distances, kind="stable")
        near = near[distances[near] > 0][: 4 * self.size + 8]
        if len(near) <= self.size:
            return near
        sizes = np.linalg.norm(trail.misses[near] - trail.misses[centre], axis=1)
        usual = np.median(sizes / distances[near]) * distances[near]
        return near[sizes <= CLIFF * (usual + np.linalg.norm(trail.misses[centre]))]
