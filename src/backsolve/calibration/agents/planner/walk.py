"""Newton's method on a learned landscape, which needs no runs to find slopes."""

from collections.abc import Callable, Iterator
from dataclasses import replace

import numpy as np

from backsolve.arrays import Floats
from backsolve.calibration.agents.planner import hazards
from backsolve.calibration.agents.planner.aims import Aims
from backsolve.calibration.agents.planner.belief import Belief
from backsolve.calibration.agents.planner.descent import Attempt
from backsolve.calibration.agents.planner.objective import Objective
from backsolve.calibration.agents.planner.planning import Plan, Region, plan

# How much of a step's expected squared error is charged to it: first more, then less.
# All of it would be too timid, because a step that errs also teaches the slope.
CAUTIONS = (0.25, 0.05)
MOST_IDLE_STEPS = 3


class Walk:
    """Each step sets out from the latest run, even if that was a worse one.

    A trust region would shrink onto a jump in the model, or into its noise. A walk steps across.

    best: the best run so far, as an index into the trail.
    interrupted: whether `until` ended the walk.
    """

    def __init__(self, aims: Aims, belief: Belief, attempt: Attempt, origin: int) -> None:
        self.aims, self.belief, self.trail, self.attempt = aims, belief, belief.trail, attempt
        self.best = self._latest = origin
        self.interrupted = False

    def run(
        self,
        precision: Callable[[int], float],
        *,
        reach: float,
        until: Callable[[Plan], bool] = lambda plan: False,
    ) -> Iterator[Floats]:
        """Go on while steps promise, and mostly bring, a share `precision` off the best run's cost.

        reach: the longest step, as the root mean square over the parameters.
        """
        idle = 0
        while idle < MOST_IDLE_STEPS and not self.aims.is_exact(self.best):
            objective, wanted = self.aims.rough(self.best), precision(self.best)
            least = objective.of_run(self.best)
            step, is_promising = self._plan(objective, (1 - wanted) * least, reach)
            self.interrupted = until(step)
            if self.interrupted or not is_promising:
                return
            index = yield from self.attempt(step.place, self.trail.places[self._latest])
            idle += 1
            if index is not None:
                self._latest, cost = index, objective.of_run(index)
                self.best = index if cost < least else self.best
                idle = 0 if cost < (1 - 0.6 * wanted) * least else idle

    def _plan(self, objective: Objective, enough: float, reach: float) -> tuple[Plan, bool]:
        """The most cautious step that is expected to cost less than `enough`, if any is."""
        trail, aims, landscape = self.trail, self.aims, self.belief.landscape()
        place = trail.places[self._latest]
        offset = trail.misses[self._latest] - landscape.at(place)[0]

        def model(place: Floats) -> tuple[Floats, Floats]:
            misses, slopes = landscape.at(place)
            return trail.wrap(misses + offset), slopes

        doubt = landscape.doubt(place, objective.weights)
        region = Region(place, np.ones(len(place)), reach * len(place) ** 0.5)
        if len(trail.failed):
            # The answer may lie beyond the places that failed, so a fence is the second choice.
            free = plan(model, objective.wary(CAUTIONS[0] * doubt, place), region).place
            if hazards.clearance(free[None], trail.failed) < 0.3 * region.distance(free):
                region = replace(region, fence=hazards.fence(place, trail.places, trail.failed))
        for share in CAUTIONS:
            step = plan(model, objective.wary(share * doubt, place), region)
            # A near miss by least squares may be a hit once the misfits are evened out.
            if aims.goal == "met" and 0.8 < trail.misfits(step.misses).max() < 2:
                even = plan(model, aims.worst(0.7).wary(0.1 * share * doubt, place), region)
                if trail.misfits(even.misses).max() < 0.9:
                    return even, True
            if objective.cost(step.misses, step.place) < enough:
                return step, True
        return step, False
