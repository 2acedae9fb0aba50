"""Notice a miswired model early, without mistaking a hard model or a bad row for one.

Until a job has seen one run succeed and one output change, it spends a few runs on each of several
cases, then a few more on the first, and then gives up. Afterwards nothing here applies.
"""

from dataclasses import dataclass

import numpy as np

from backsolve.arrays import Floats
from backsolve.calibration.jobs.play import Play
from backsolve.calibration.run import BAD_OUTPUT, Run
from backsolve.errors import InputError, JobError

FUTILE_RUNS_BEFORE_WARNING = 5
REPEATS_BEFORE_PROBING = 2
# A model may work in only a small part of its box. The search for that part goes on while it is
# cheap, unless the failures are of a kind that parameters seldom cause.
MOST_CHEAP_FAILURES, SECONDS_THAT_ARE_CHEAP = 150, 60.0
SLIPS = ("KeyError", "NameError", "TypeError", "AttributeError", "ImportError", "ModuleNotFound")


@dataclass(frozen=True)
class Patience:
    """Runs for each case; then futile runs spread over cases, in all, and at distinct points."""

    per_case: int
    across_cases: int
    in_all: int
    points: int


WITH_BAD_OUTPUTS = Patience(per_case=2, across_cases=6, in_all=10, points=5)
WITH_FAILURES = Patience(per_case=2, across_cases=16, in_all=30, points=12)
WITH_CONSTANTS = Patience(per_case=3, across_cases=6, in_all=13, points=8)


class Watch:
    """`futile` holds the failures, or once a run has succeeded, the runs that changed nothing."""

    def __init__(self) -> None:
        self.is_satisfied = False
        self.futile: list[Run] = []
        self._first_success: dict[str, Run] = {}
        self._probes_that_failed = 0

    def hear(self, play: Play, run: Run) -> None:
        if self.is_satisfied:
            return
        if run.failure:
            if not self._first_success:
                self.futile.append(run)
            elif self._patience:
                self._probes_that_failed += 1
                # The model answers to its parameters after all, if only by failing.
                self.is_satisfied = self._probes_that_failed > WITH_CONSTANTS.in_all
            return
        if not self._first_success:
            self.futile = []
        first = self._first_success.setdefault(play.key, run)
        if len(unchanged(play, [first, run])) < len(_watched(play, first)):
            self.is_satisfied = True
        elif not np.array_equal(first.point, run.point):
            self.futile.append(run)

    @property
    def _patience(self) -> Patience | None:
        if self.is_satisfied or not self.futile:
            return None
        if self._first_success:
            return WITH_CONSTANTS if len(self.futile) >= REPEATS_BEFORE_PROBING else None
        bad_outputs = all(run.failure.startswith(BAD_OUTPUT) for run in self.futile)
        return WITH_BAD_OUTPUTS if bad_outputs else WITH_FAILURES

    def not_set_aside(self, plays: set[Play]) -> set[Play]:
        if (patience := self._patience) is None:
            return plays
        return {play for play in plays if len(play.runs) < patience.per_case}

    def admits_cases(self) -> bool:
        return (patience := self._patience) is None or len(self.futile) < patience.across_cases

    def place_in_queue(self, waiting: int) -> int:
        """Bad rows come in groups, so a second opinion is sought from far down the table."""
        if self._patience is None or len(self.futile) < self._patience.per_case - 1:
            return 0
        return int(len(self.futile) * 0.309 % 1 * waiting)

    def probe(self, play: Play) -> Floats | None:
        """A far point, because small steps on a plateau prove nothing."""
        if self._patience is not WITH_CONSTANTS or not play.runs:
            return None
        size = len(play.runs[0].point)
        for corner in (np.ones(size), np.zeros(size)):
            if not play.has_tried(corner):
                return corner
        return np.random.default_rng(len(play.runs)).random(size)

    def has_given_up(self) -> bool:
        patience = self._patience
        return (
            patience is not None
            and len(self.futile) >= patience.in_all
            and len({run.point.tobytes() for run in self.futile}) >= patience.points
            and not (patience is WITH_FAILURES and self._is_worth_going_on())
        )

    def _is_worth_going_on(self) -> bool:
        return (
            len(self.futile) < MOST_CHEAP_FAILURES
            and sum(run.seconds for run in self.futile) < SECONDS_THAT_ARE_CHEAP
            and not all(run.failure.startswith(SLIPS) for run in self.futile)
        )

    def complaint(self) -> str:
        if self._first_success:
            names = ", ".join(self.futile[-1].outputs)
            return (
                f"the model's outputs never change: {names} stayed constant through "
                f"{len(self.futile)} moves of the parameters, to their bounds too"
            )
        return f"the model's first {len(self.futile)} runs all failed: {self.futile[-1].failure}"

    def warning(self) -> str:
        is_due = self._patience is not None and len(self.futile) == FUTILE_RUNS_BEFORE_WARNING
        return f"Warning: {self.complaint()}. Trying other points." if is_due else ""

    def verdict(self) -> InputError | JobError | None:
        """What to say at the end. A model that only fails may be wired rightly."""
        if self._patience is WITH_CONSTANTS and self.has_given_up():
            return InputError(
                f"{self.complaint()}. Run `backsolve check` to see whether the parameters reach "
                "the model. If it is flat over most of their range, give a start where it is not."
            )
        if self._patience is WITH_BAD_OUTPUTS:
            return InputError(f"{self.complaint()}. Mend that, and try `backsolve check`.")
        if self._patience is WITH_FAILURES:
            return JobError(
                f"{self.complaint()}. Run `backsolve check`, or give a start at which it works."
            )
        return None


def _watched(play: Play, run: Run) -> list[str]:
    return list(play.case.targets or run.outputs)


def unchanged(play: Play, runs: list[Run]) -> list[str]:
    """The outputs that are the same in each of these successful runs."""
    first = runs[0]
    return [
        name
        for name in _watched(play, first)
        if all(
            np.array_equal(first.outputs[name], run.outputs.get(name, ()), equal_nan=True)
            for run in runs[1:]
        )
    ]
