"""One heartbeat of the closed loop, in mL, mmHg and seconds.

The two sides are alike: atrium, inlet valve, ventricle, outlet valve, artery, vein, and on to the
other side's atrium. A state is (2, 6): for each side, four stressed volumes and two valve flows.
Steps are fourth-order Runge-Kutta, split where a valve opens or shuts, so that the outputs are
smooth in the parameters.
"""

import math
from typing import Any

import numpy as np

from backsolve.arrays import Flags, Floats
from backsolve.running import compiling  # noqa: F401
from backsolve.running.kernels import njit

LEFT, RIGHT = 0, 1
ATRIUM, VENTRICLE, ARTERY, VEIN, INFLOW, OUTFLOW = range(6)
INLET, OUTLET = 0, 1
# A trace holds the state, then these.
VENTRICLE_PRESSURE, TIME_EJECTING = 6, 7

SIDE = np.dtype(
    [
        (name, np.float64)
        for name in (
            "atrium_passive",
            "atrium_active",
            "ventricle_passive",
            "ventricle_active",
            "inlet_resistance",
            "inlet_inertance",
            "outlet_resistance",
            "outlet_inertance",
            "impedance",
            "resistance",
            "compliance",
            "vein_resistance",
            "vein_compliance",
        )
    ]
)
TIME_TO_RELAX = 0.4  # of the time to peak
Timing = tuple[float, float, float]  # period, time to peak, duration of the atrial kick

# The kernels allocate nothing, so they skip reference counting, which would cost more than their
# sums. Those that only other kernels call skip the wrappers for Python too, to compile sooner.
OPTIONS: dict[str, Any] = {"error_model": "numpy", "_nrt": False, "no_cfunc_wrapper": True}
kernel = njit(no_cpython_wrapper=True, **OPTIONS)


@kernel
def _activation(time: float, timing: Timing) -> tuple[float, float]:
    """Of the atria and the ventricles, from 0 to 1. The ventricles start at time 0."""
    period, peak, kick = timing
    atria = ventricles = 0.0
    if time > period - kick:
        atria = math.sin(math.pi * (period - time) / kick) ** 2
    if time < peak:
        ventricles = math.sin(math.pi / 2 * time / peak) ** 2
    elif time < (1 + TIME_TO_RELAX) * peak:
        ventricles = math.cos(math.pi / 2 * (time - peak) / (TIME_TO_RELAX * peak)) ** 2
    return atria, ventricles


@kernel
def _rates(
    sides: Any, state: Floats, activation: tuple[float, float], is_open: Flags, out: Floats
) -> None:
    """out: (2, 9), the state's rates, the pressure across each valve, and the ventricle's."""
    for here in range(2):
        side = sides[here]
        atrium = (side.atrium_passive + side.atrium_active * activation[0]) * state[here, ATRIUM]
        elastance = side.ventricle_passive + side.ventricle_active * activation[1]
        ventricle = elastance * state[here, VENTRICLE]
        artery = state[here, ARTERY] / side.compliance
        vein = state[here, VEIN] / side.vein_compliance
        upstream = sides[1 - here]
        upstream_vein = state[1 - here, VEIN] / upstream.vein_compliance
        venous_return = (upstream_vein - atrium) / upstream.vein_resistance
        inflow, outflow = state[here, INFLOW], state[here, OUTFLOW]
        runoff = (artery - vein) / side.resistance
        inlet = atrium - ventricle - side.inlet_resistance * inflow
        outlet = ventricle - artery - (side.outlet_resistance + side.impedance) * outflow

        out[here, ATRIUM] = venous_return
        out[here, VENTRICLE] = inflow - outflow
        out[here, ARTERY] = outflow - runoff
        out[here, VEIN] = runoff
        out[here, INFLOW] = inlet / side.inlet_inertance if is_open[here, INLET] else 0.0
        out[here, OUTFLOW] = outlet / side.outlet_inertance if is_open[here, OUTLET] else 0.0
        out[here, 6], out[here, 7], out[here, 8] = inlet, outlet, ventricle
    for here in range(2):
        out[1 - here, VEIN] -= out[here, ATRIUM]
        out[here, ATRIUM] -= state[here, INFLOW]


@kernel
def _step(
    sides: Any, timing: Timing, time: float, length: float, is_open: Flags, work: Floats
) -> None:
    """work: (7, 2, 9). From the state [0] and its rates [2] to the next state [1] and rates [6]."""
    middle, end = _activation(time + length / 2, timing), _activation(time + length, timing)
    for stage in range(2, 5):
        reach = length if stage == 4 else length / 2
        for side in range(2):
            for i in range(6):
                work[1, side, i] = work[0, side, i] + reach * work[stage, side, i]
        _rates(sides, work[1], end if stage == 4 else middle, is_open, work[stage + 1])
    for side in range(2):
        for i in range(6):
            slope = work[2, side, i] + 2 * (work[3, side, i] + work[4, side, i]) + work[5, side, i]
            work[1, side, i] = work[0, side, i] + length / 6 * slope
    _rates(sides, work[1], end, is_open, work[6])


@kernel
def _first_switch(is_open: Flags, switched: int, work: Floats) -> tuple[int, float]:
    """Which valve (2 side + valve, or -1) switches first in the step, and how far through it.

    An open valve shuts when its flow would reverse; a shut one opens under forward pressure.
    """
    first, earliest = -1, 1.0
    for number in range(4):
        side, valve = number // 2, number % 2
        if is_open[side, valve]:
            before, after = work[0, side, INFLOW + valve], work[1, side, INFLOW + valve]
        else:
            before, after = -work[2, side, 6 + valve], -work[6, side, 6 + valve]
        if after < 0 and not switched >> number & 1:
            share = before / (before - after) if before > 0 else 0.0
            if share <= earliest:
                first, earliest = number, share
    return first, earliest


@kernel
def _advance(
    sides: Any, timing: Timing, time: float, end: float, is_open: Flags, work: Floats
) -> tuple[float, float]:
    """Take the state and its rates on to `end`. Returns how long each side ejected."""
    left = right = 0.0
    switched = np.int64(0)  # each valve switches at most once, so that none can chatter
    while time < end:
        length = end - time
        _step(sides, timing, time, length, is_open, work)
        number, share = _first_switch(is_open, switched, work)
        if number >= 0:
            length *= share
            _step(sides, timing, time, length, is_open, work)
        time = time + length if number >= 0 else end
        left += length * is_open[LEFT, OUTLET]
        right += length * is_open[RIGHT, OUTLET]
        for side in range(2):
            for i in range(9):
                work[0, side, i], work[2, side, i] = work[1, side, i], work[6, side, i]
        if number >= 0:
            switched |= 1 << number
            side, valve = number // 2, number % 2
            is_open[side, valve] = not is_open[side, valve]
            work[0, side, INFLOW + valve] = 0.0
            _rates(sides, work[0], _activation(time, timing), is_open, work[2])
    return left, right


def beat(sides: Any, timing: Timing, state: Floats, steps: int) -> Floats:
    """The trace of one beat from `state`: (steps + 1, 2, 8), at equal times."""
    trace = np.empty((steps + 1, 2, 8))
    _fill(trace, sides, timing, state, np.empty((2, 2), dtype=bool), np.empty((7, 2, 9)))
    return trace


@njit(cache=True, **OPTIONS)
def _fill(
    trace: Floats, sides: Any, timing: Timing, state: Floats, is_open: Flags, work: Floats
) -> None:
    steps = trace.shape[0] - 1
    for side in range(2):
        for i in range(6):
            work[0, side, i] = state[side, i] if i < INFLOW or state[side, i] > 0 else 0.0
        for valve in range(2):
            is_open[side, valve] = state[side, INFLOW + valve] > 0
    _rates(sides, work[0], (0.0, 0.0), is_open, work[2])
    length, left, right = timing[0] / steps, 0.0, 0.0
    for step in range(steps + 1):
        if step:
            ejected = _advance(sides, timing, (step - 1) * length, step * length, is_open, work)
            left, right = left + ejected[LEFT], right + ejected[RIGHT]
        for side in range(2):
            for i in range(6):
                trace[step, side, i] = work[0, side, i]
            trace[step, side, VENTRICLE_PRESSURE] = work[2, side, 8]
            trace[step, side, TIME_EJECTING] = right if side else left
