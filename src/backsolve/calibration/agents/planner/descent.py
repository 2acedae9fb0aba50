"""A trust-region search from one run to the bottom of its basin."""

from collections.abc import Callable, Generator, Iterator
from typing import TypeAlias

import numpy as np

from backsolve.arrays import Floats
from backsolve.calibration.agents.planner import hazards
from backsolve.calibration.agents.planner.aims import Aims
from backsolve.calibration.agents.planner.belief import Belief
from backsolve.calibration.agents.planner.local_model import LocalModel
from backsolve.calibration.agents.planner.objective import Objective
from backsolve.calibration.agents.planner.planning import Plan, Region, plan
from backsolve.calibration.agents.planner.probing import first_look, worthwhile_probe

# Runs a place, coming from another, and gives the run's index in the trail unless it failed.
Attempt: TypeAlias = Callable[[Floats, Floats], Generator[Floats, None, int | None]]
# The objective, given the best run so far.
Aim: TypeAlias = Callable[[int], Objective]

FIRST_RADIUS, LEAST_FIRST_RADIUS = 0.2, 0.02
# Steps shorter than this should be accurate on a smooth model.
SHORT_STEP = 0.03
MOST_SETBACKS = 3
# A descent that needs less precision than this gives up at a snag.
HASTY = 0.01


class Descent:
    """Each run is either a step to the local model's optimum, or a probe to improve that model.

    centre: the best run so far, as an index into the trail.
    snagged: whether it has come up against a jump, noise, or places where the model fails.
    interrupted: whether `until` ended it.
    """

    def __init__(self, aims: Aims, belief: Belief, attempt: Attempt, centre: int) -> None:
        self.aims, self.belief, self.trail = aims, belief, belief.trail
        self.attempt, self.centre = attempt, centre
        self.snagged = self.interrupted = self._has_checked_noise = False
        others = np.delete(self.trail.places, centre, axis=0)
        nearest = hazards.clearance(self.trail.places[[centre]], others)[0]
        self._radius = float(np.clip(2 * nearest, LEAST_FIRST_RADIUS, FIRST_RADIUS))
        self._setbacks = self._failures = 0
        self._last_length = self._last_error = 0.0

    def run(
        self, aim: Aim, precision: float, until: Callable[[Plan], bool] = lambda plan: False
    ) -> Iterator[Floats]:
        """Go on until the cost is within a share `precision` of the least nearby."""
        size, idle, mark = self.belief.size, 0, self.centre
        self._setbacks = self._failures = 0
        self.snagged = self.interrupted = False
        self._radius = max(self._radius, LEAST_FIRST_RADIUS)
        while idle < 3 * size + 12 and not self.aims.is_exact(self.centre):
            objective, model = aim(self.centre), self.belief.around(self.centre)
            idle += 1
            if objective.of_run(self.centre) < (1 - 2 * precision) * objective.of_run(mark):
                mark, idle = self.centre, 0
            may_look = not model.forecast and idle <= 2 * size
            if may_look and (look := first_look(model, self.belief.turn)) is not None:
                yield from self._try(look, model, objective)
                continue
            fence = hazards.fence(model.place, self.trail.places, self.trail.failed)
            region = Region(model.place, model.metric, self._radius, fence)
            best = plan(model, objective, region)
            self.interrupted = until(best)
            if self.interrupted:
                return
            if not (yield from self._act(model, objective, best, region, precision)):
                return
            if self.snagged and (precision > HASTY or (yield from self._is_in_noise(best.place))):
                return

    def _act(
        self, model: LocalModel, objective: Objective, best: Plan, region: Region, precision: float
    ) -> Generator[Floats, None, bool]:
        """Probe or step, whichever is worth more. False if neither is worth a run."""
        cost, length = objective.of_run(self.centre), region.distance(best.place)
        gain = cost - best.cost
        # A small gain at the edge of the region may be the start of a large one.
        hemmed = length > 0.8 * self._radius and self._setbacks < 2
        spent = not gain > precision * cost * (0.01 if hemmed else 1) or length < 1e-15
        probe = None
        if spent and not len(model.changes):
            probe = first_look(model, self.belief.turn)
        elif len(model.changes) and (spent or not model.forecast or self._setbacks > 2):
            worth = max(0 if spent else gain, 0.5 * precision * cost)
            probe = worthwhile_probe(model, objective, best, region, worth)
        if probe is not None:
            yield from self._try(probe, model, objective)
        elif not spent:
            index = yield from self._try(best.place, model, objective)
            if index is None:
                self._radius *= 0.8  # The fence does most of the work of keeping clear.
            else:
                achieved = cost - objective.of_run(index)
                self._resize(model, best.place - model.place, length, achieved / gain)
            self._watch_for_snag(index, best, length)
        return probe is not None or not spent

    def _try(
        self, place: Floats, model: LocalModel, objective: Objective
    ) -> Generator[Floats, None, int | None]:
        index = yield from self.attempt(place, model.place)
        if index is not None:
            self.belief.score(model, index)
            self.centre = min(self.centre, index, key=objective.of_run)
        return index

    def _resize(self, model: LocalModel, step: Floats, length: float, ratio: float) -> None:
        """ratio: of the gain achieved to the gain promised."""
        self._setbacks = 0 if ratio > 0.1 else self._setbacks + 1
        if ratio > 0.6:
            self._radius = max(0.7 * self._radius, 2 * length)
        elif ratio > 0.1:
            self._radius = max(0.5 * self._radius, length)
        elif len(model.changes) and model.taylor.is_blind_along(step):
            # The slope that was unknown has now been learned. Only bending calls for shorter steps.
            self._radius = min(0.8 * self._radius, 2 * length)
        else:
            self._radius = 0.5 * length

    def _watch_for_snag(self, index: int | None, step: Plan, length: float) -> None:
        if index is None:
            self._failures += 1
            self.snagged = self._failures > MOST_SETBACKS
            return
        error = self.trail.distance(index, step.misses)
        # On a smooth model, the error would have shrunk with the step.
        persists = length < 0.6 * self._last_length and error > 0.7 * self._last_error
        self.snagged = length < SHORT_STEP and self._setbacks > (0 if persists else MOST_SETBACKS)
        self._last_length, self._last_error = length, error

    def _is_in_noise(self, towards: Floats) -> Generator[Floats, None, bool]:
        """Whether a far shorter step still changes the outputs by about the last error."""
        if not (self.belief.is_noisy or self._has_checked_noise):
            self._has_checked_noise, place = True, self.trail.places[self.centre]
            index = yield from self.attempt(place + 1e-3 * (towards - place), place)
            if index is not None:
                change = self.trail.distance(index, self.trail.misses[self.centre])
                self.belief.is_noisy = change > 0.3 * self._last_error > 0
        return self.belief.is_noisy
