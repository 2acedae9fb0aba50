"""How far and in what steps an FMU is simulated, where FMPy's own choice would spoil a fit."""

import math
from typing import Any

import numpy as np

from backsolve.calibration.simulators.base import RunFailed

USUAL_STEPS, MOST_STEPS = 500, 20_000
MOST_STEPS_AT_ONE_TIME = 1000


def stop_and_step(
    description: Any, times: Any, start: float | None, stop: float | None, step: float | None
) -> tuple[float, float | None]:
    """The user's `start`, `stop` and `step` hold where given. `times` are the case's, or None.

    FMPy takes at most 1,000 steps, which would blur the early samples of a long record.
    """
    experiment, slave = description.defaultExperiment, description.coSimulation
    if start is None:
        start = float(getattr(experiment, "startTime", None) or 0)
    if stop is None and times is not None:
        stop = float(np.nanmax(times))
    if stop is None:
        stop = float(getattr(experiment, "stopTime", None) or start + 1)
    if (span := stop - start) <= 0:
        return stop, step
    if step is None:
        inner = getattr(slave, "fixedInternalStepSize", None)
        step = float(inner or getattr(experiment, "stepSize", None) or span / USUAL_STEPS)
        if times is not None and not inner:
            step = float(np.nanmin(np.diff(np.unique([start, *times])), initial=step))
        step *= math.ceil(span / step / MOST_STEPS)
    if times is not None and slave and not slave.canHandleVariableCommunicationStepSize:
        # FMPy would stop at the last whole step, short of the last measurement.
        stop = start + step * math.ceil(span / step - 1e-9)
    return stop, step


class StallGuard:
    """FMPy repeats for ever a step that a co-simulation discards."""

    def __init__(self) -> None:
        self._time, self._repeats = math.nan, 0

    def __call__(self, time: float, recorder: object) -> bool:
        self._repeats = self._repeats + 1 if time == self._time else 0
        self._time = time
        if self._repeats > MOST_STEPS_AT_ONE_TIME:
            raise RunFailed(f"the FMU cannot step beyond time {time:g}")
        return True
