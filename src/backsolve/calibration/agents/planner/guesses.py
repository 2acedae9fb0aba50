"""Places from which to start, found on what has been learned, at no cost in runs."""

from collections.abc import Callable, Iterator
from itertools import compress

import numpy as np

from backsolve.arrays import Floats
from backsolve.calibration.agents.planner import hazards
from backsolve.calibration.agents.planner.basins import Basins
from backsolve.calibration.agents.planner.first_guess import first_guesses
from backsolve.calibration.agents.planner.knowledge import Knowledge
from backsolve.calibration.agents.planner.planning import Plan, plan_freely
from backsolve.calibration.agents.planner.valley import along_valley

# A place is another one if it is this far away in each parameter, on average.
APART = 0.04
# The share of the best cost that the forecast must promise elsewhere to cut a descent short.
JUMP = 0.5
# An optimum whose cost is this share above the best is hopped from 1/e times as often.
RUNNER_UP = 0.03
# A direction changes nothing if crossing the whole box along it costs less than this.
FLAT = 2.0


class Guesses:
    def __init__(self, knowledge: Knowledge, basins: Basins, rng: np.random.Generator) -> None:
        self.knowledge, self.basins, self.belief, self.rng = knowledge, basins, basins.belief, rng
        self.trail, self.aims, self.size = basins.trail, basins.aims, basins.belief.size
        self._origins: list[Floats] = []
        self._apart = APART * self.size**0.5

    def note_origin(self, place: Floats) -> None:
        self._origins.append(place)

    def openings(self) -> Iterator[Floats]:
        """The first place to run, and then others for as long as all of them fail."""
        knowledge, favourites = self.knowledge, self.knowledge.coordinates.start[None]
        if (forecast := self.belief.forecast()) is not None:
            favourites = first_guesses(knowledge, forecast, self.aims.rough(None))
        solutions = knowledge.places(knowledge.solutions)
        # Failing where many other cases ran points to the case, rather than to the place.
        for _ in range(8 + self.size if len(solutions) > 8 else 30 + 2 * self.size):
            favourites = favourites[hazards.clearance(favourites, self.trail.failed) > 0.03]
            solutions = solutions[hazards.clearance(solutions, self.trail.failed) > 0.1]
            if len(favourites):
                place = favourites[0]
            else:
                place = self._furthest(solutions) if len(solutions) else self._far()
            self.note_origin(place)
            yield place

    def home(self) -> Floats | None:
        """The problem's start, unless this search has already set out from there."""
        start = self.knowledge.coordinates.start
        return start if hazards.clearance(start[None], self._visited()) > self._apart else None

    def homewards(self) -> Floats | None:
        """The best fit, moved towards the start in the directions that change nothing, if any."""
        best, coordinates = self.basins.best, self.knowledge.coordinates
        place, misses = self.trail.places[best], self.trail.misses[best]
        hessian, _ = self.aims.squares(None).quadratic(misses, self.belief.slopes(best), place)
        sizes, axes = np.linalg.eigh(hessian)
        flat = axes[:, sizes < FLAT]
        step = flat @ (flat.T @ (coordinates.start - place))
        return np.clip(place + step, 0, 1) if np.linalg.norm(step) > 0.05 else None

    def jump(self) -> Floats | None:
        """A place that the shared forecast expects to be much better than the best so far."""
        best = self.basins.best
        if not self.belief.is_guided or self.trail.meets(best):
            return None
        guess, cost = self._untried_optimum(), self.aims.rough(best).of_run(best)
        return guess.place if guess and guess.cost < JUMP * cost else None

    def restarts(self) -> dict[str, Callable[[], Floats]]:
        """The kinds of restart that are possible now, each with the means to find its place."""
        options = {"far": self._far, "valley": self._valley}
        if guess := self._untried_optimum():
            options["forecast"] = lambda: guess.place
        known = self.knowledge.places(self.knowledge.solutions)
        known = known[hazards.clearance(known, self._visited()) > 2.5 * self._apart]
        if len(known):
            options["precedent"] = lambda: self.rng.choice(known)
        return options

    def _untried_optimum(self) -> Plan | None:
        """The best of the learned landscape's optima that are away from the places visited."""
        landscape, visited = self.belief.landscape(), self._visited()
        objective = self.aims.rough(self.basins.best)
        remembered = self.rng.permutation(landscape.places)[:60]
        candidates = np.vstack([remembered, self.rng.random((40, self.size))])
        candidates = candidates[hazards.clearance(candidates, visited) > 2 * self._apart]
        order = np.argsort(objective.costs(landscape.over(candidates), candidates))
        plans = [plan_freely(landscape.at, objective, place) for place in candidates[order[:4]]]
        ends = np.reshape([p.place for p in plans], (-1, self.size))
        is_open = hazards.clearance(ends, visited) > self._apart
        is_open &= hazards.looks_safe(ends, landscape.places, self.trail.failed)
        return min(compress(plans, is_open), key=lambda p: p.cost, default=None)

    def _far(self) -> Floats:
        return self._furthest(self.rng.uniform(0.05, 0.95, (4, self.size)))

    def _valley(self) -> Floats:
        objective, optima = self.aims.squares(self.basins.best), self.basins.optima
        costs = np.array([objective.of_run(index) for index in optima]) + 1e-12
        odds = np.exp((1 - costs / costs.min()) / RUNNER_UP)
        base = optima[self.rng.choice(len(optima), p=odds / odds.sum())]
        return along_valley(self.belief.landscape(), self.aims.fine(base), base, self.rng)

    def _visited(self) -> Floats:
        return np.vstack([self.trail.places[self.basins.optima], *self._origins, self.trail.failed])

    def _furthest(self, candidates: Floats) -> Floats:
        return candidates[hazards.clearance(candidates, self.trail.tried).argmax()]
