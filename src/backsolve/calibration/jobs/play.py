"""One episode as the driver plays it."""

from dataclasses import dataclass, field

import numpy as np

from backsolve.arrays import Floats
from backsolve.calibration.agents.base import Episode
from backsolve.calibration.case import Case
from backsolve.calibration.run import Run


@dataclass(eq=False)
class Play:
    """key: the case's hash. label: which episode of a training this is, else "".

    asked: the point that is being run, if any.
    """

    episode: Episode
    key: str
    label: str = ""
    number: int = 0
    runs: list[Run] = field(default_factory=list)
    asked: Floats | None = None

    @property
    def case(self) -> Case:
        return self.episode.case

    def has_tried(self, point: Floats) -> bool:
        return any(np.array_equal(run.point, point) for run in self.runs)
