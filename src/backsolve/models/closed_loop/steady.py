"""The periodic steady state: the state that one beat returns to."""

import math
from typing import Any

import numpy as np

from backsolve.arrays import Floats
from backsolve.models.closed_loop.beat import INFLOW, Timing, beat

LONGEST_STEP = 0.004  # s
SETTLED = 1e-9  # change over a beat, as a share of the stressed volume
MOST_BEATS = 3000
PATIENCE = 12
FINER = 4  # the reported beat is sampled this much more finely
# A flow counts as the volume that it moves in 20 ms.
WEIGHTS = np.tile([1, 1, 1, 1, 0.02, 0.02], 2)


def steady_beat(sides: Any, timing: Timing, volume: float) -> Floats:
    """The trace of the beat that repeats itself, with `volume` mL of stressed blood.

    Broyden's method finds it in about 15 beats, where waiting takes up to hundreds. Its steps
    are sums of changes over a beat, so they conserve volume too.
    """
    steps = math.ceil(timing[0] * max(1 / LONGEST_STEP, _fastest_rate(sides) / 1.5))

    def change(scaled: Floats) -> Floats:
        start = (scaled / WEIGHTS).reshape(2, 6)
        return beat(sides, timing, start, steps)[-1, :, :6].ravel() * WEIGHTS - scaled

    state = _first_guess(sides, volume).ravel() * WEIGHTS
    state += change(state)
    drift, inverse = change(state), np.eye(12)
    best, waited, plain_beats = (math.inf, state), 0, 2
    for _ in range(MOST_BEATS):
        size = math.sqrt(drift @ drift)
        if size < SETTLED * volume:
            return beat(sides, timing, (state / WEIGHTS).reshape(2, 6), FINER * steps)
        best, waited = ((size, state), 0) if size < best[0] else (best, waited + 1)
        if waited > PATIENCE:  # valves that barely open can mislead the extrapolation
            state, plain_beats = best[1], min(2 * plain_beats, 64)
            for _ in range(plain_beats):
                state = state + change(state)
            drift, inverse, best = change(state), np.eye(12), (math.inf, state)
            continue
        move = inverse @ drift
        state, previous = state + move, drift
        drift = change(state)
        response = inverse @ (previous - drift)
        inverse += (move - response)[:, None] * (move @ inverse / (move @ response))
    raise ArithmeticError("the circulation did not settle into a repeating beat")


def _first_guess(sides: Any, volume: float) -> Floats:
    """Blood shared out as it would be at a normal adult's pressures."""
    state = np.zeros((2, 6))
    for row, side, (filling, artery, vein) in zip(
        state, sides, [(8, 80, 6), (4, 12, 9)], strict=True
    ):
        row[:INFLOW] = (
            filling / side["atrium_passive"],
            filling / side["ventricle_passive"],
            artery * side["compliance"],
            vein * side["vein_compliance"],
        )
    return state * (volume / state.sum())


def _fastest_rate(sides: Any) -> float:
    """A bound on how fast anything decays or rings, per second. It limits the step."""
    atrium = sides["atrium_passive"] + sides["atrium_active"]
    ventricle = sides["ventricle_passive"] + sides["ventricle_active"]
    artery, vein = 1 / sides["compliance"], 1 / sides["vein_compliance"]
    rates = [
        sides["inlet_resistance"] / sides["inlet_inertance"],
        (sides["outlet_resistance"] + sides["impedance"]) / sides["outlet_inertance"],
        np.sqrt((atrium + ventricle) / sides["inlet_inertance"]),
        np.sqrt((ventricle + artery) / sides["outlet_inertance"]),
        (artery + vein) / sides["resistance"] + (vein + atrium[::-1]) / sides["vein_resistance"],
    ]
    return float(np.max(rates))
