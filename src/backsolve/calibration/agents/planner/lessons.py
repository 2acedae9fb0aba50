"""Training: the runs that best prepare the shared model for cases to come."""

from collections.abc import Iterator, Sequence
from itertools import cycle, islice

import numpy as np

from backsolve.arrays import Floats
from backsolve.calibration.agents.base import Episode
from backsolve.calibration.agents.planner import hazards
from backsolve.calibration.agents.planner.experience import Setting
from backsolve.calibration.agents.planner.knowledge import Knowledge
from backsolve.calibration.agents.planner.scripted import ScriptedEpisode
from backsolve.calibration.agents.planner.search import Search
from backsolve.calibration.case import Case
from backsolve.calibration.run import Run

# The largest share of the runs that goes on fitting the examples.
PRACTICE = 0.6
# Tours enough to keep this many workers busy.
ROUND = 16


class Practice(Search):
    """A fit that ends by itself, once its case is met or its budget is spent."""

    def propose(self) -> Floats | None:
        met = len(self.trail) and self.trail.meets(-1)
        return None if met or self.trail.spent >= self.budget else super().propose()


class Tour(ScriptedEpisode):
    """Runs of one case at the places given."""

    def __init__(
        self,
        knowledge: Knowledge,
        case: Case,
        setting: Setting,
        stops: Floats,
        rng: np.random.Generator,
    ) -> None:
        super().__init__(knowledge, case, setting, rng)
        self.stops = stops

    def script(self) -> Iterator[Floats]:
        yield from self.stops

    def record(self, run: Run, place: Floats) -> None:
        if not self.case.targets:
            self.knowledge.shared.want(run.outputs)

    def conclude(self) -> None:
        return None


def lessons(
    knowledge: Knowledge, cases: Sequence[Case], runs: int, rng: np.random.Generator
) -> Iterator[list[Episode]]:
    """Fit the cases that have targets, which shows where answers lie, then fill in that region."""
    size = knowledge.coordinates.size
    left = runs = knowledge.shared.make_room(runs)
    cases = [cases[index] for index in rng.permutation(len(cases))[: max(runs // 4, 1)]]
    settings = [knowledge.experience.setting(case) for case in cases]
    waiting = [pair for pair in zip(cases, settings, strict=True) if pair[0].targets]
    width = 1
    while waiting and left > (1 - PRACTICE) * runs:
        batch, waiting = waiting[:width], waiting[width:]
        budget = min(2 * size + 8, left // len(batch))
        practices = [Practice(knowledge, *pair, rng, goal="met", budget=budget) for pair in batch]
        yield list(practices)
        if not (spent := sum(practice.trail.spent for practice in practices)):
            break
        left, width = left - spent, min(width + 1, 4)
    stops = _spread(knowledge, left, rng)
    tours = np.array_split(stops, max(min(len(cases), left // 2), min(ROUND, left // 8), 1))
    pairs = islice(cycle(zip(cases, settings, strict=True)), len(tours))
    yield [Tour(knowledge, *pair, tour, rng) for pair, tour in zip(pairs, tours, strict=True)]
    knowledge.shared.next_tuning = 0
    if knowledge.experience.memories:
        knowledge.shared.surfaces()


def _spread(knowledge: Knowledge, count: int, rng: np.random.Generator) -> Floats:
    """Places that keep clear of each other, drawn like the answers so far or from the whole box."""
    size, answers = knowledge.coordinates.size, knowledge.places(knowledge.solutions)
    taken = knowledge.places([memory.place for memory in knowledge.experience.memories])
    first = len(taken)
    for _ in range(count):
        candidates = knowledge.coordinates.place(rng.random((3, size)))
        if len(answers) > 4 and rng.random() < 0.9:
            a, b, c = answers[rng.integers(len(answers), size=(3, 3))]
            candidates = (a + 0.35 * (b - c) + 0.05 * rng.normal(size=(3, size))).clip(0, 1)
        furthest = hazards.clearance(candidates, taken[-500:]).argmax()
        taken = np.vstack([taken, candidates[furthest]])
    return rng.permutation(taken[first:])
