"""All that passes from one case to the next."""

from dataclasses import dataclass, field

import numpy as np

from backsolve.arrays import Floats
from backsolve.calibration.agents.inference.coordinates import Coordinates
from backsolve.calibration.agents.planner.experience import Experience
from backsolve.calibration.agents.planner.hazards import Reliability
from backsolve.calibration.agents.planner.restarts import Restarts
from backsolve.calibration.agents.planner.shared import SharedModel
from backsolve.calibration.problem import Problem

MOST_SOLUTIONS = 100


@dataclass(eq=False)
class Knowledge:
    """solutions: where the latest cases ended."""

    coordinates: Coordinates
    shared: SharedModel
    restarts: Restarts = field(default_factory=Restarts)
    reliability: Reliability = field(default_factory=Reliability)
    solutions: list[Floats] = field(default_factory=list)

    @classmethod
    def blank(cls, problem: Problem) -> "Knowledge":
        experience = Experience(list(problem.context), problem.time)
        return cls(
            Coordinates(problem.box), SharedModel(experience, len(problem.box), problem.periods)
        )

    @property
    def experience(self) -> Experience:
        return self.shared.experience

    def note_solution(self, place: Floats) -> None:
        self.solutions = [*self.solutions[1 - MOST_SOLUTIONS :], place]

    def places(self, places: list[Floats]) -> Floats:
        return np.reshape(places, (-1, self.coordinates.size))
