"""The actions: raise or lower one parameter by 1, 10 or 100 of its steps."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from backsolve.arrays import Floats
from backsolve.calibration.parameter import Box

# Ordered so that flipping an action's last bit undoes it.
MULTIPLES = np.array([1, -1, 10, -10, 100, -100])
DEFAULT_STEP = 0.003  # in the unit box


@dataclass(frozen=True, eq=False)
class Moves:
    """steps: in the user's units; 0 for the default."""

    box: Box
    steps: Floats

    @classmethod
    def of(cls, box: Box) -> Self:
        return cls(box, np.array([p.step or 0 for p in box.free.values()], dtype=float))

    def destinations(self, point: Floats) -> Floats:
        """(actions, parameters): where each action leads from `point`, clipped to the box."""
        box, multiples = self.box, MULTIPLES[:, None]
        stepped = np.clip(box.values(point) + multiples * self.steps, box.lower, box.upper)
        moved = np.where(self.steps, box.scale(stepped), point + multiples * DEFAULT_STEP)
        actions = np.arange(moved.size)
        points = np.tile(point, (moved.size, 1))
        points[actions, actions // len(MULTIPLES)] = moved.T.ravel().clip(0, 1)
        return points
