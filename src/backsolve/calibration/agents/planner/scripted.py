"""The side of an episode that touches the model: making runs, and remembering them."""

from abc import abstractmethod
from collections.abc import Generator, Iterator

import numpy as np

from backsolve.arrays import Floats
from backsolve.calibration.agents.base import Episode
from backsolve.calibration.agents.planner.experience import Setting
from backsolve.calibration.agents.planner.knowledge import Knowledge
from backsolve.calibration.case import Case
from backsolve.calibration.run import Run

# Runs of a case that are closer than this tell the shared model nothing new.
SAME_PLACE = 0.01
# A failed run is tried again this share of the way back.
NUDGE = 1e-3


class ScriptedEpisode(Episode):
    """An episode written as a generator of places, which goes on once each has been heard."""

    def __init__(
        self, knowledge: Knowledge, case: Case, setting: Setting, rng: np.random.Generator
    ) -> None:
        self.knowledge, self.case, self.setting, self.rng = knowledge, case, setting, rng
        self._places = self.script()
        self._proposed: tuple[Floats, Floats] | None = None
        self._shared: list[Floats] = []
        self._last: tuple[Run, Floats] | None = None

    @abstractmethod
    def script(self) -> Iterator[Floats]:
        """The places to run."""

    def propose(self) -> Floats | None:
        if self._proposed is None:
            if (place := next(self._places, None)) is None:
                return None
            self._proposed = self.knowledge.coordinates.point(place), place
        return self._proposed[0].copy()

    def hear(self, run: Run) -> None:
        place = self.knowledge.coordinates.place(run.point)
        if self._proposed is not None and np.array_equal(run.point, self._proposed[0]):
            place = self._proposed[1]
        self._proposed, self._last = None, (run, place)
        self.record(run, place)
        shared = self.knowledge.shared
        # One long search must not crowd the other cases out of the memory.
        if run.failure or len(self._shared) >= shared.capacity // 4:
            return
        is_apart = all(np.abs(place - other).max() > SAME_PLACE for other in self._shared)
        if is_apart and not self.was_foreseen():
            self._shared.append(place)
            shared.learn(shared.experience.remember(self.case, self.setting, place, run))

    def record(self, run: Run, place: Floats) -> None:
        """Note a run for this episode's own use."""

    def was_foreseen(self) -> bool:
        """Whether the run just recorded would teach the shared model too little to keep it."""
        return False

    def insist(self, place: Floats, origin: Floats) -> Generator[Floats, None, bool]:
        """Run a place, again if its failure may have been chance. Says whether it ran."""
        yield place
        if not self._failed():
            return True
        reliability = self.knowledge.reliability
        reliability.failures += 1
        for _ in range(reliability.attempts):
            # Chance may be seeded by the parameters, so the place is not quite the same.
            place = place + NUDGE * (origin - place)
            yield place
            reliability.retries += 1
            if not self._failed():
                reliability.recoveries += 1
                return True
        return False

    def _failed(self) -> bool:
        return self._last is None or bool(self._last[0].failure)
