"""One case, from the first guess to the decision that more runs would not help."""

from collections.abc import Generator, Iterator

import numpy as np

from backsolve.arrays import Floats
from backsolve.calibration.agents.base import Finding, Goal
from backsolve.calibration.agents.planner import hazards
from backsolve.calibration.agents.planner.aims import Aims
from backsolve.calibration.agents.planner.belief import Belief
from backsolve.calibration.agents.planner.descent import Descent
from backsolve.calibration.agents.planner.experience import Setting
from backsolve.calibration.agents.planner.forecast import Forecast
from backsolve.calibration.agents.planner.guesses import first_guess, fresh_guess
from backsolve.calibration.agents.planner.knowledge import Knowledge
from backsolve.calibration.agents.planner.planning import Plan
from backsolve.calibration.agents.planner.scripted import ScriptedEpisode
from backsolve.calibration.agents.planner.trail import Trail
from backsolve.calibration.agents.planner.verdict import verdict
from backsolve.calibration.case import Case
from backsolve.calibration.run import Run

ROUGH = 0.05
FINE = {"met": 4e-3, "best": 1e-4}
JUMP = 0.5


class Search(ScriptedEpisode):
    def __init__(
        self,
        knowledge: Knowledge,
        case: Case,
        setting: Setting,
        goal: Goal,
        rng: np.random.Generator,
    ) -> None:
        super().__init__(knowledge, case, setting, rng)
        self.goal, self.size = goal, knowledge.coordinates.size
        self.trail = Trail(case, self.size, knowledge.experience.axis)
        self.aims = Aims(self.trail, knowledge.coordinates, goal)
        self.belief = Belief(self.trail, self._forecast, 0.7)
        self.descents: list[Descent] = []
        self._polished: set[Descent] = set()
        self._origins: list[Floats] = []
        self._cached: tuple[int, Forecast | None] = (-1, None)
        knowledge.shared.want(case.targets)

    def record(self, run: Run, place: Floats) -> None:
        self.trail.add(run, place)

    def script(self) -> Iterator[Floats]:
        if (origin := (yield from self._first_run())) is None:
            return
        yield from self._explore(origin)
        returns, restarts, paid = 0.0, self.knowledge.restarts, False
        jumps = 0
        while True:
            best = self._best()
            jump = self._jump() if jumps < 3 and best not in self._polished else None
            if jump is None:
                yield from self._polish(best)
                if returns >= self._patience(returns):
                    break
                move, place = self._restart()
            else:
                move, place, jumps = "forecast", jump, jumps + 1
            before = self._cost(best)
            self._origins.append(place)
            origin = yield from self._attempt(place, self.trail.places[best.centre])
            if origin is None:
                returns += 0.25
                restarts.reward(move, 0)
                continue
            is_new = yield from self._explore(origin)
            better = self._cost(self._best()) < 0.9 * before
            returns += not is_new and not better
            restarts.reward(move, float(better) if is_new else -0.2)
            if better and not paid:
                paid, restarts.paid = True, restarts.paid + 1

    def conclude(self) -> Finding | None:
        if not len(self.trail):
            return None
        optima = [descent.centre for descent in self.descents]
        index, finding = verdict(self.belief, self.aims, optima)
        self.knowledge.note_solution(self.trail.places[index])
        return finding

    def _forecast(self) -> Forecast | None:
        shared = self.knowledge.shared
        if self._cached[0] != shared.heard:
            self._cached = shared.heard, Forecast.of(shared, self.setting, self.trail)
        return self._cached[1]

    def _attempt(self, place: Floats, origin: Floats) -> Generator[Floats, None, int | None]:
        if (yield from self.insist(place, origin)):
            return len(self.trail) - 1
        self.trail.failed = np.vstack([self.trail.failed, place])
        self.knowledge.experience.remember_failure(place)
        return None

    def _first_run(self) -> Generator[Floats, None, int | None]:
        place = self.knowledge.coordinates.start
        if (forecast := self._forecast()) is not None:
            place = first_guess(self.knowledge, forecast, self.aims.rough(None), self.rng)
        for _ in range(30 + 2 * self.size):
            if len(self.trail):
                return int(
                    self.aims.rough(None).costs(self.trail.misses, self.trail.places).argmin()
                )
            self._origins.append(place)
            yield from self._attempt(place, self.rng.random(self.size))
            known = self.knowledge.places(self.knowledge.solutions)
            known = known[hazards.clearance(known, self.trail.failed) > 0.1]
            place = self._furthest(known if len(known) else self.rng.random((4, self.size)))
        return None

    def _cost(self, descent: Descent) -> float:
        return descent.cost(self.aims.fine(self._best().centre))

    def _best(self) -> Descent:
        objective = self.aims.fine(self.descents[0].centre)
        return min(self.descents, key=lambda descent: descent.cost(objective))

    def _explore(self, origin: int) -> Generator[Floats, None, bool]:
        """Descend roughly. Says whether that led to a basin not seen before."""
        descent = Descent(self.belief, self._attempt, origin, self.setting.number - 1)
        earlier = [other.centre for other in self.descents]
        self.descents.append(descent)

        def is_known(place: Floats, misses: Floats) -> bool:
            for index in earlier:
                known = self.trail.misses[index]
                close = np.linalg.norm(place - self.trail.places[index]) < 0.05 * self.size**0.5
                alike = np.linalg.norm(misses - known) < 0.25 * np.linalg.norm(known)
                lower = misses @ misses < 0.8 * known @ known
                if not lower and (close or (alike and self.goal == "met")):
                    return True
            return False

        returned = False

        def until(plan: Plan) -> bool:
            nonlocal returned
            returned = is_known(plan.place, plan.misses)
            return returned or (
                self.goal == "best" and self.trail.meets(descent.centre) and not earlier
            )

        yield from descent.run(self.aims.rough, ROUGH, thorough=False, until=until)
        if returned and descent is not self._best():
            self.descents.pop()
        else:
            yield from self._even_out(descent, thorough=False)
        return not returned

    def _polish(self, descent: Descent) -> Iterator[Floats]:
        if descent not in self._polished:
            self._polished.add(descent)
            yield from descent.run(
                self.aims.fine,
                FINE[self.goal],
                thorough=True,
                until=lambda _: self.aims.is_exact(descent.centre),
            )
            yield from self._even_out(descent, thorough=True)

    def _even_out(self, descent: Descent, *, thorough: bool) -> Iterator[Floats]:
        """Trade a larger sum of squares for a smaller worst misfit, where that might meet."""
        if self.goal == "met" and self.aims.may_be_evened(descent.centre):
            side = Descent(self.belief, self._attempt, descent.centre)
            objective = self.aims.worst(0.98 if thorough else 0.85)
            yield from side.run(lambda _: objective, ROUGH, thorough=thorough)

    def _patience(self, returns: float) -> float:
        """How many restarts may lead back to known optima before the search ends."""
        best, restarts = self._best().centre, self.knowledge.restarts
        if self.aims.is_exact(best):
            return 0
        if self.trail.meets(best) and self.setting.number > 1 and not restarts.paid:
            return 0
        return 2 * len(self.descents) + min(2 * restarts.paid, 6)

    def _visited(self) -> Floats:
        centres = self.trail.places[[descent.centre for descent in self.descents]]
        return np.vstack([centres, *self._origins, self.trail.failed])

    def _fresh_guess(self) -> Plan | None:
        if (forecast := self._forecast()) is None:
            return None
        objective = self.aims.rough(self._best().centre)
        return fresh_guess(self.knowledge, forecast, objective, self._visited(), self.rng)

    def _jump(self) -> Floats | None:
        """A place that the forecast expects to be much better than the best so far."""
        best = self._best()
        if self.setting.number == 1 or self.trail.meets(best.centre):
            return None
        guess = self._fresh_guess()
        promising = guess and guess.cost < JUMP * best.cost(self.aims.rough(best.centre))
        return guess.place if guess and promising else None

    def _restart(self) -> tuple[str, Floats]:
        guess = self._fresh_guess()
        known = self.knowledge.places(self.knowledge.solutions)
        known = known[hazards.clearance(known, self._visited()) > 0.1 * self.size**0.5]
        allowed = np.array([guess is not None, len(known) > 0, True, True])
        move = self.knowledge.restarts.choose(allowed, self.rng)
        if move == "forecast" and guess is not None:
            return move, guess.place
        if move == "precedent":
            return move, self.rng.choice(known)
        if move == "far":
            return move, self._furthest(self.rng.uniform(0.05, 0.95, (4, self.size)))
        hop = self.trail.places[self._best().centre] + 0.2 * self.rng.normal(size=self.size)
        return move, 1 - np.abs(1 - np.abs(hop)).clip(0, 1)

    def _furthest(self, candidates: Floats) -> Floats:
        tried = np.vstack([self.trail.places, self.trail.failed])
        return candidates[hazards.clearance(candidates, tried).argmax()]
