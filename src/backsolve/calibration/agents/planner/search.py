"""One case, from the first guess to the decision that more runs would not help."""

from collections.abc import Generator, Iterator

import numpy as np

from backsolve.arrays import Floats
from backsolve.calibration.agents.base import Finding, Goal
from backsolve.calibration.agents.inference.trail import Trail
from backsolve.calibration.agents.planner.aims import Aims
from backsolve.calibration.agents.planner.basins import Basins
from backsolve.calibration.agents.planner.belief import Belief
from backsolve.calibration.agents.planner.descent import Descent
from backsolve.calibration.agents.planner.experience import Setting
from backsolve.calibration.agents.planner.guesses import Guesses
from backsolve.calibration.agents.planner.knowledge import Knowledge
from backsolve.calibration.agents.planner.scripted import ScriptedEpisode
from backsolve.calibration.agents.planner.verdict import verdict
from backsolve.calibration.agents.planner.walk import Walk
from backsolve.calibration.case import Case
from backsolve.calibration.run import Run

# Precisions, as shares of the cost: on the way down, to compare optima, and to report one.
ROUGH = 0.05
COARSE = {"met": 0.03, "best": 1e-3}
FINE = {"met": 4e-3, "best": 1e-4}
# The first walk goes on while its steps promise to take this share off the cost.
BRISK = 0.5
# The longest step of the first walk, and of one that is meant to stay in its own basin.
LONG_REACH, SHORT_REACH = 0.3, 0.15
MOST_JUMPS = 3
# An optimum that costs less than this many times the best is worth a closer look.
CONTENDER = 3.0
# Runs per parameter that restarts leave for the last descent.
RESERVE = 4
# A first run that was forecast to within this many tolerances is not remembered.
FORESEEN = 0.5


class Search(ScriptedEpisode):
    """Walk on what earlier cases taught, descend on this case's own runs, restart, and polish.

    The driver ends the episode at the first run that meets its goal, so most cases never get
    beyond the walk.
    """

    def __init__(
        self,
        knowledge: Knowledge,
        case: Case,
        setting: Setting,
        rng: np.random.Generator,
        *,
        goal: Goal,
        budget: int,
    ) -> None:
        super().__init__(knowledge, case, setting, rng)
        self.goal, self.budget, self.size = goal, budget, knowledge.coordinates.size
        self.trail = Trail(case, self.size, knowledge.experience.axis)
        self.aims = Aims(self.trail, knowledge.coordinates, goal)
        self.belief = Belief(self.trail, knowledge.shared, setting)
        self.basins = Basins(self.aims, self.belief)
        self.guesses = Guesses(knowledge, self.basins, rng)
        self._descent: Descent | None = None
        self._stuck_at: int | None = None
        self._move: str | None = None
        knowledge.shared.want(case.targets)

    def record(self, run: Run, place: Floats) -> None:
        self.trail.add(run, place)

    def was_foreseen(self) -> bool:
        """Leaving such runs out keeps an easy model's memory small, and so its planning quick."""
        trail = self.trail
        if self.goal != "met" or len(trail) > 1 or not trail.meets(0):
            return False
        is_seasoned = len(self.knowledge.experience.memories) > 7 * self.size
        if not is_seasoned or (forecast := self.belief.forecast()) is None:
            return False
        errors = trail.wrap(forecast.at(trail.places[0])[0] - trail.misses[0])
        return bool(trail.misfits(errors).max() < FORESEEN)

    def script(self) -> Iterator[Floats]:
        for place in self.guesses.openings():
            yield from self._attempt(place, self.rng.random(self.size))
            if len(self.trail):
                break
        else:
            return
        yield from self._approach()
        for _ in range(MOST_JUMPS):
            if (jump := self.guesses.jump()) is None:
                break
            yield from self._excursion(jump)
        yield from self._seek_optimum() if self.goal == "best" else self._seek_to_meet()

    def conclude(self) -> Finding | None:
        if not len(self.trail):
            return None
        index, finding = verdict(self.belief, self.aims, self.basins.optima)
        self.knowledge.note_solution(self.trail.places[index])
        restarts = self.knowledge.restarts
        if self._move and self.goal == "met" and self.trail.meets(index):
            restarts.reward(self._move, improved=True, was_new=True)
        if self._stuck_at is not None:
            rescued = self.aims.beats(index, self._stuck_at, 6 * COARSE[self.goal])
            restarts.note_case(rescued=rescued, rugged=self.basins.runners_up() > 0)
        return finding

    def _approach(self) -> Iterator[Floats]:
        """From the first run to about the bottom of its basin."""
        centre = self.aims.rough(None).least()
        if not self.belief.is_guided:
            # With workers, other cases may teach the shared model while this one still probes.
            descent = self._descent_from(centre)
            yield from descent.run(
                self.aims.rough,
                ROUGH,
                until=lambda _: self.belief.is_guided or self.trail.meets(descent.centre),
            )
            centre = descent.centre
        if self.belief.is_guided:
            walk = Walk(self.aims, self.belief, self._attempt, centre)
            yield from walk.run(lambda _: BRISK, reach=LONG_REACH)
            centre = walk.best
        self.basins.add(centre)

    def _seek_to_meet(self) -> Iterator[Floats]:
        yield from self._settle(COARSE["met"])
        yield from self._restart_while_it_pays()
        yield from self._settle(FINE["met"])

    def _seek_optimum(self) -> Iterator[Floats]:
        basins, fine = self.basins, FINE["best"]
        # The first optimum is usually the answer, which a small budget should not leave rough.
        yield from self._settle(fine)
        yield from self._restart_while_it_pays()
        if basins.best != self._stuck_at:
            yield from self._settle(fine)
        # Look for an equal fit nearer the start, so that chance and earlier cases do not decide.
        for origin in basins.near_ties():
            basins.move(origin, (yield from self._polish(origin)))
        if (place := self.guesses.homewards()) is not None:
            moved = yield from self._attempt(place, self.trail.places[basins.best])
            if moved is not None:
                basins.add((yield from self._polish(moved)))

    def _restart_while_it_pays(self) -> Iterator[Floats]:
        restarts, basins, coarse = self.knowledge.restarts, self.basins, COARSE[self.goal]
        self._stuck_at = mark = basins.best
        spent_then, last_run = self.trail.spent, self.budget - RESERVE * (self.size + 1)
        if self.goal == "best" and (home := self.guesses.home()) is not None:
            yield from self._excursion(home)
        while self.trail.spent < min(spent_then + self._patience(), last_run):
            options = self.guesses.restarts()
            self._move = move = restarts.choose(options, self.rng)
            was_new = yield from self._excursion(options[move]())
            if improved := self.aims.beats(basins.best, mark, 2 * coarse):
                yield from self._settle(coarse)
                mark, spent_then = basins.best, self.trail.spent
            self._move = None
            restarts.reward(move, improved=improved, was_new=was_new)

    def _patience(self) -> float:
        others, runners_up = len(self.basins.optima) - 1, self.basins.runners_up()
        return self.knowledge.restarts.patience(self.goal, self.size, others, runners_up)

    def _excursion(self, place: Floats) -> Generator[Floats, None, bool]:
        """Go downhill from a new place. Says whether that led to a basin not seen before."""
        champion, basins = self.basins.best, self.basins
        self.guesses.note_origin(place)
        if (origin := (yield from self._attempt(place, self.trail.places[champion]))) is None:
            return False

        def precision(index: int) -> float:
            """Only enough to tell whether it could overtake the best."""
            behind = self.aims.gain(champion, index)
            return float(np.clip(0.3 * behind, COARSE[self.goal], 0.1))

        walk = Walk(self.aims, self.belief, self._attempt, origin)
        yield from walk.run(precision, reach=SHORT_REACH, until=basins.awaits)
        end, returned = walk.best, walk.interrupted
        # A chart knows little far from the case's runs, so its word alone is not enough.
        is_doubtful = basins.is_within(end, CONTENDER) or not self.belief.is_guided
        if is_doubtful and not (returned or basins.holds(end)):
            descent = self._descent_from(end)
            yield from descent.run(self.aims.rough, precision(end), until=basins.awaits)
            end, returned = descent.centre, descent.interrupted
        return basins.add(end, returned=returned)

    def _settle(self, precision: float) -> Iterator[Floats]:
        """Take the best optimum to the bottom. To meet the case, then even out its misfits."""
        origin, is_last = self.basins.best, precision == FINE[self.goal]
        descent = self._descent_from(origin)
        yield from descent.run(self.aims.fine, precision)
        self.basins.move(origin, descent.centre)
        is_bottom = is_last or not descent.snagged
        if self.goal == "met" and is_bottom and self.aims.may_be_evened(descent.centre):
            worst = self.aims.worst(0.98 if is_last else 0.9)
            side = Descent(self.aims, self.belief, self._attempt, descent.centre)
            yield from side.run(lambda _: worst, ROUGH)

    def _polish(self, origin: int) -> Generator[Floats, None, int]:
        descent = self._descent_from(origin)
        yield from descent.run(self.aims.fine, FINE[self.goal])
        return descent.centre

    def _descent_from(self, origin: int) -> Descent:
        """The last descent if it ended there, since that knows how long a step can be trusted."""
        if self._descent is None or self._descent.centre != origin:
            self._descent = Descent(self.aims, self.belief, self._attempt, origin)
        return self._descent

    def _attempt(self, place: Floats, origin: Floats) -> Generator[Floats, None, int | None]:
        if (yield from self.insist(place, origin)):
            return len(self.trail) - 1
        self.trail.failed = np.vstack([self.trail.failed, place])
        self.knowledge.experience.remember_failure(place)
        return None
