"""Random walks through the parameters, and the log that they leave."""

from collections.abc import Sequence
from dataclasses import dataclass, fields, replace
from functools import cached_property
from typing import Self

import numpy as np

from backsolve.arrays import Flags, Floats, Integers
from backsolve.calibration.agents.base import Episode
from backsolve.calibration.agents.tabular.moves import MULTIPLES, Moves
from backsolve.calibration.agents.tabular.readout import TINY, Readout
from backsolve.calibration.case import Case, Target
from backsolve.calibration.run import Run

JUMP = -1  # in place of an action, where a row did not follow from the one before


@dataclass(frozen=True, eq=False)
class Log:
    """The runs that succeeded, walk after walk.

    points, outputs, actions, walks: a row per run. Its action led there from the row before.
    context, measured: a row per walk.
    """

    points: Floats
    outputs: Floats
    actions: Integers
    walks: Integers
    context: Floats
    measured: Floats

    @cached_property
    def seen(self) -> Flags:
        """The columns that any run gave."""
        return np.asarray(np.isfinite(self.outputs).any(axis=0))

    def check(self, parameters: int, columns: int, context: int) -> None:
        runs, walks = len(self.points), len(self.context)
        shapes = [(runs, parameters), (runs, columns), (runs,), (runs,)]
        shapes += [(walks, context), (walks, columns)]
        if [getattr(self, field.name).shape for field in fields(self)] != shapes or not (
            self.actions.dtype.kind == self.walks.dtype.kind == "i"
            and np.array_equal(np.unique(self.walks), np.arange(walks))
            and np.all(np.diff(self.walks) >= 0)
            and self.actions[0] == JUMP
            and np.all((self.actions >= JUMP) & (self.actions < len(MULTIPLES) * parameters))
            and np.all((self.points >= 0) & (self.points <= 1))
            and np.isfinite(self.context).all()
        ):
            raise ValueError("the parts of its log do not fit together")

    def followed_by(self, later: Self) -> Self:
        parts = {f.name: [getattr(self, f.name), getattr(later, f.name)] for f in fields(self)}
        parts["walks"][1] = later.walks + len(self.context)
        return type(self)(**{name: np.concatenate(both) for name, both in parts.items()})


class Walk(Episode):
    """Uniformly random actions from a random point. One that fails is not followed."""

    def __init__(
        self, moves: Moves, readout: Readout, case: Case, length: int, rng: np.random.Generator
    ) -> None:
        self.moves, self.readout, self.case = moves, readout, case
        self.left, self.rng = length, rng
        self.points: list[Floats] = []
        self.outputs: list[Floats] = []
        self.actions: list[int] = []
        self.last: Run | None = None
        self._proposed = JUMP, moves.box.start

    def propose(self) -> Floats | None:
        if self.left <= 0:
            return None
        if self.last is None:
            self._proposed = JUMP, self.rng.random(len(self.moves.box))
        else:
            options = self.moves.destinations(self.last.point)
            moving = np.flatnonzero(np.abs(options - self.last.point).max(axis=1) > 1e-12)
            action = int(moving[self.rng.integers(len(moving))])
            self._proposed = action, options[action]
        return self._proposed[1]

    def hear(self, run: Run) -> None:
        self.left -= 1
        if run.failure or not np.isfinite(outputs := self.readout.outputs(run.outputs)).any():
            return
        action, point = self._proposed
        self.actions.append(action if np.abs(run.point - point).max() < 1e-9 else JUMP)
        self.points.append(run.point)
        self.outputs.append(outputs)
        self.last = run

    def conclude(self) -> None:
        """A walk looks for nothing."""

    def as_case(self) -> Case:
        """Its case, which if it has no targets takes the last outputs for measurements."""
        if self.case.targets or self.last is None:
            return self.case
        targets = {}
        for name, values in self.last.outputs.items():
            if (finite := np.isfinite(values)).any():
                size = np.maximum(self.readout.margins[name].around(values[finite]), TINY)
                period = self.readout.periods[self.readout.first_column(name)] or None
                targets[name] = Target(values[finite], size, size, finite, period=period)
        return replace(self.case, targets=targets, lacking="")


def log_of(walks: Sequence[Walk]) -> Log:
    return Log(
        np.concatenate([walk.points for walk in walks]),
        np.concatenate([walk.outputs for walk in walks]),
        np.concatenate([walk.actions for walk in walks]),
        np.repeat(np.arange(len(walks)), [len(walk.points) for walk in walks]),
        np.array([walk.case.context for walk in walks]),
        np.array([walk.readout.measured(walk.case) for walk in walks]),
    )
