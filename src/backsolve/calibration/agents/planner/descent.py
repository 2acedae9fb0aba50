"""A trust-region search from one run to the bottom of its basin."""

from collections.abc import Callable, Generator
from typing import TypeAlias

import numpy as np

from backsolve.arrays import Floats
from backsolve.calibration.agents.planner import hazards
from backsolve.calibration.agents.planner.belief import Belief, LocalModel
from backsolve.calibration.agents.planner.objective import Objective
from backsolve.calibration.agents.planner.planning import Plan, Region, plan
from backsolve.calibration.agents.planner.probing import best_probe, stakes

Attempt: TypeAlias = Callable[[Floats, Floats], Generator[Floats, None, int | None]]

FIRST_PROBE = 0.1
GUIDED_RADIUS = 0.3
RADIUS = 0.2
PROBE = 1.0
GROW = 2.0


class Descent:
    """centre: the best run so far, as an index into the trail.

    attempt: runs a place, coming from another, and gives the run's index unless it failed.
    """

    def __init__(self, belief: Belief, attempt: Attempt, centre: int, turn: int = 0) -> None:
        self.belief, self.trail, self.attempt, self.centre = belief, belief.trail, attempt, centre
        self.radius = 0.0
        self._turn = turn
        self._setbacks = 0

    def cost(self, objective: Objective, index: int | None = None) -> float:
        index = self.centre if index is None else index
        return objective.cost(self.trail.misses[index], self.trail.places[index])

    def run(
        self,
        aim: Callable[[int], Objective],
        precision: float,
        *,
        thorough: bool,
        until: Callable[[Plan], bool] = lambda plan: False,
    ) -> Generator[Floats, None, None]:
        """Go on until the cost is within a share `precision` of the least nearby.

        aim: the objective, given the centre.
        thorough: do not take the shared forecast's word for it that nothing is left to gain.
        """
        size, idle, self._setbacks = self.belief.size, 0, 0
        mark = self.centre
        while idle < 3 * size + 12:
            objective, model = aim(self.centre), self.belief.around(self.centre)
            guided = model.forecast is not None
            self.radius = self.radius or (GUIDED_RADIUS * size**0.5 if guided else RADIUS)
            cost = self.cost(objective)
            idle += 1
            if cost < (1 - 2 * precision) * self.cost(objective, mark):
                mark, idle = self.centre, 0
            if not guided and (probe := self._first_look(model)) is not None and idle <= 2 * size:
                yield from self._try(probe, model, objective)
                continue
            fence = hazards.fence(model.place, self.trail.places, self.trail.failed)
            region = Region(model.place, model.metric, self.radius, fence)
            best = plan(model, objective, region)
            if until(best):
                return
            gain = cost - best.cost
            length = float(np.linalg.norm(model.metric * (best.place - model.place)))
            hemmed = length > 0.8 * self.radius and self._setbacks < 2
            spent = not gain > precision * cost * (0.01 if hemmed else 1) or length < 1e-15
            if guided and not thorough and (spent or self._setbacks > 3):
                return
            probe = None
            if spent or not guided or self._setbacks > 2:
                floor = max(0 if spent else PROBE * gain, 0.5 * precision * cost)
                probe = self._probe(model, objective, best, region, length, floor)
            if probe is not None:
                yield from self._try(probe, model, objective)
            elif spent:
                return
            else:
                index = yield from self._try(best.place, model, objective)
                actual = -np.inf if index is None else cost - self.cost(objective, index)
                self._resize(model, best.place - model.place, length, actual / gain)

    def _try(
        self, place: Floats, model: LocalModel, objective: Objective
    ) -> Generator[Floats, None, int | None]:
        index = yield from self.attempt(place, model.place)
        if index is not None:
            self.belief.score(model, index)
            if self.cost(objective, index) < self.cost(objective):
                self.centre = index
        return index

    def _resize(self, model: LocalModel, step: Floats, length: float, ratio: float) -> None:
        if ratio > 0.1:
            self._setbacks = 0
            self.radius = (
                max(0.7 * self.radius, GROW * length)
                if ratio > 0.6
                else max(length, self.radius / 2)
            )
            return
        self._setbacks += 1
        # A slope that was unknown has now been learned; only bending calls for shorter steps.
        scaled = step * model.taylor.rates
        unknown = (
            len(model.changes) and scaled @ model.taylor.doubt() @ scaled > (scaled @ scaled) ** 2
        )
        self.radius = min(0.8 * self.radius, 2 * length) if unknown else 0.5 * length

    def _first_look(self, model: LocalModel) -> Floats | None:
        """A step along a parameter whose effect here is quite unknown."""
        size, taylor = self.belief.size, model.taylor
        doubt = taylor.doubt().diagonal() if len(model.changes) else np.ones(size)
        order = np.roll(np.arange(size), -self._turn)
        axis = order[np.argmax(doubt[order].round(2))]
        if doubt[axis] < 0.5:
            return None
        if taylor.noise > 0.01 and len(model.changes) > 2 * size:
            return None
        length = min(FIRST_PROBE, 0.3 / taylor.rates[axis])
        inward = 1 if model.place[axis] <= 0.5 else -1
        for share in (1, -1, 0.2, -0.2):
            place = model.place.copy()
            place[axis] += inward * share * length
            if (
                0 <= place[axis] <= 1
                and hazards.clearance(place[None], self.trail.failed) > 0.1 * length
            ):
                return place
        return None

    def _probe(
        self,
        model: LocalModel,
        objective: Objective,
        best: Plan,
        region: Region,
        length: float,
        floor: float,
    ) -> Floats | None:
        """A probe, if doubt about the slopes hides more gain than `floor` and a run would help."""
        if not len(model.changes):
            return self._first_look(model)
        at_stake = stakes(model, objective, best, region)
        hidden = np.vdot(at_stake, model.taylor.doubt())
        if not hidden > floor:
            return None
        length = min(max(length, 0.1 * self.radius), FIRST_PROBE)
        place, worth = best_probe(
            model,
            at_stake,
            length,
            best.place - model.place,
            lambda places: hazards.looks_safe(places, self.trail.places, self.trail.failed),
        )
        return place if worth > 0.3 * hidden / self.belief.size else None
