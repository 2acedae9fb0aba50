"""The runs of one case."""

from collections.abc import Callable

import numpy as np

from backsolve.arrays import Floats
from backsolve.calibration.case import Case
from backsolve.calibration.run import Run

# Beyond this a miss says only that the run was hopeless, and its square would overflow.
LARGEST_MISS = 1e60


class Trail:
    """places: (runs, n) of the runs that succeeded. misses: (runs, m), in tolerances.

    blocks: the number of the target to which each of the m measured points belongs.
    """

    def __init__(self, case: Case, size: int, axis: Callable[[Case, int], Floats]) -> None:
        self.case = case
        targets = list(case.targets.values())
        self.lengths = np.array([len(target.measured) for target in targets])
        self.blocks = np.repeat(np.arange(len(targets)), self.lengths)
        self.times = {n: axis(case, len(t.observed))[t.observed] for n, t in case.targets.items()}
        self.measured = np.concatenate([target.measured for target in targets])
        self.tolerance = np.concatenate([target.tolerance for target in targets])
        self.noise = np.concatenate([target.noise for target in targets]) / self.tolerance
        self.estimated = np.array([target.estimate_noise for target in targets])[self.blocks]
        periods = np.array([target.period or 0.0 for target in targets])[self.blocks]
        self._periodic = np.flatnonzero(periods)
        self._turn = (periods / self.tolerance)[self._periodic]
        self.runs: list[Run] = []
        self.places = np.empty((0, size))
        self.misses = np.empty((0, len(self.measured)))
        self.failed = np.empty((0, size))
        self.spent = 0

    def __len__(self) -> int:
        return len(self.runs)

    @property
    def tried(self) -> Floats:
        return np.vstack([self.places, self.failed])

    def add(self, run: Run, place: Floats) -> None:
        self.spent += 1
        if run.failure:
            return
        differences = [t.difference(run.outputs[name]) for name, t in self.case.targets.items()]
        misses = np.clip(np.concatenate(differences) / self.tolerance, -LARGEST_MISS, LARGEST_MISS)
        self.runs.append(run)
        self.places = np.vstack([self.places, place])
        self.misses = np.vstack([self.misses, misses])

    def wrap(self, misses: Floats) -> Floats:
        """Angles the short way round, in place."""
        if len(self._periodic):
            turns = np.round(misses[..., self._periodic] / self._turn)
            misses[..., self._periodic] -= turns * self._turn
        return misses

    def distance(self, index: int, misses: Floats) -> float:
        """How far a run was from the misses expected of it."""
        return float(np.linalg.norm(self.wrap(self.misses[index] - misses)))

    def misfits(self, misses: Floats) -> Floats:
        return np.sqrt(np.bincount(self.blocks, misses * misses) / self.lengths)

    def noise_level(self, misses: Floats, size: int) -> float:
        """The factor on the estimated `noise` that a fit of `size` parameters suggests."""
        residuals = (misses / self.noise)[self.estimated]
        return float(np.sqrt(residuals @ residuals / max(len(residuals) - size, 1)))

    def meets(self, index: int) -> bool:
        return bool(self.misfits(self.misses[index]).max() <= 1)
