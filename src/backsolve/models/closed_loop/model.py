"""From named parameters and a heart rate to what a catheter and an echocardiogram would show."""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np

from backsolve.arrays import Floats
from backsolve.models.closed_loop import beat
from backsolve.models.closed_loop.steady import steady_beat

HEART_RATES = (15, 300)  # beats a minute
REFERENCE_PERIOD = 0.8  # s; times are given at this period, and scale with its square root
ATRIAL_KICK = 0.16  # s
_NAMES = [
    (
        f"{atrium}_passive_elastance",
        f"{atrium}_active_elastance",
        f"{ventricle}_passive_elastance",
        f"{ventricle}_active_elastance",
        f"{inlet}_valve_resistance",
        f"{inlet}_valve_inertance",
        f"{outlet}_valve_resistance",
        f"{outlet}_valve_inertance",
        f"{circuit}_impedance",
        f"{circuit}_resistance",
        f"{circuit}_compliance",
        f"{circuit}_vein_resistance",
        f"{circuit}_vein_compliance",
    )
    for atrium, ventricle, inlet, outlet, circuit in (
        ("la", "lv", "mitral", "aortic", "systemic"),
        ("ra", "rv", "tricuspid", "pulmonary", "pulmonary"),
    )
]


def simulate(params: Mapping[str, float], case: Mapping[str, Any]) -> dict[str, float]:
    """The outputs of the beat that repeats itself at the case's `hr_bpm`."""
    trace = steady_trace(params, case)
    left, right = trace[:-1, beat.LEFT], trace[:-1, beat.RIGHT]
    aorta = _artery_pressure(left, params, "systemic")
    pulmonary = _artery_pressure(right, params, "pulmonary")
    vein = left[:, beat.VEIN].mean() / params["systemic_vein_compliance"]
    artery = left[:, beat.ARTERY].mean() / params["systemic_compliance"]
    flow = (artery - vein) / params["systemic_resistance"]
    outputs = {
        "sbp_mmHg": _peak(aorta),
        "dbp_mmHg": -_peak(-aorta),
        "map_mmHg": artery + params["systemic_impedance"] * flow,
        "pa_sys_mmHg": _peak(pulmonary),
        "pa_dia_mmHg": -_peak(-pulmonary),
        "pa_mean_mmHg": pulmonary.mean(),
        "pcwp_mmHg": right[:, beat.VEIN].mean() / params["pulmonary_vein_compliance"],
        "cvp_mmHg": vein - params["systemic_vein_resistance"] * flow,
        "co_L_min": flow * 60 / 1000,
        "ejection_time_ms": 1000 * trace[-1, beat.LEFT, beat.TIME_EJECTING],
    }
    for name, side in (("lv", left), ("rv", right)):
        volume = side[:, beat.VENTRICLE] + params[f"{name}_dead_volume"]
        full, empty = volume.max(), volume.min()
        outputs[f"{name}_edv_mL"], outputs[f"{name}_esv_mL"] = full, empty
        outputs[f"{name}ef_pct"] = 100 * (full - empty) / full
    return {name: float(value) for name, value in outputs.items()}


def steady_trace(params: Mapping[str, float], case: Mapping[str, Any]) -> Floats:
    sides = np.array([tuple(params[name] for name in names) for names in _NAMES], dtype=beat.SIDE)
    return steady_beat(sides, _timing(params, float(case["hr_bpm"])), params["stressed_volume"])


def draw_loops(axes: Any, params: Mapping[str, float], case: Mapping[str, Any]) -> None:
    """The pressure-volume loop of each ventricle."""
    trace = steady_trace(params, case)
    for side, name, label in ((beat.LEFT, "lv", "left"), (beat.RIGHT, "rv", "right")):
        volume = trace[:, side, beat.VENTRICLE] + params[f"{name}_dead_volume"]
        axes.plot(volume, trace[:, side, beat.VENTRICLE_PRESSURE], label=f"{label} ventricle")
    axes.set(xlabel="volume (mL)", ylabel="pressure (mmHg)", ylim=(0, None))
    axes.legend(frameon=False)


def _timing(params: Mapping[str, float], rate: float) -> beat.Timing:
    if not HEART_RATES[0] <= rate <= HEART_RATES[1]:
        raise ValueError(
            f"hr_bpm is {rate:g}, outside {HEART_RATES[0]} to {HEART_RATES[1]}. "
            "Give the heart rate in beats a minute."
        )
    period = 60 / rate
    stretch = math.sqrt(period / REFERENCE_PERIOD)
    peak = params["time_to_peak"] / 1000 * stretch
    # However fast the heart, a tenth of the beat is left for filling.
    longest = 0.9 * period / (1 + beat.TIME_TO_RELAX)
    return period, peak / (1 + (peak / longest) ** 8) ** (1 / 8), ATRIAL_KICK * stretch


def _artery_pressure(side: Floats, params: Mapping[str, float], circuit: str) -> Floats:
    stored = side[:, beat.ARTERY] / params[f"{circuit}_compliance"]
    return stored + params[f"{circuit}_impedance"] * side[:, beat.OUTFLOW]


def _peak(cycle: Floats) -> float:
    """The top of the parabola through the three highest samples."""
    top = int(cycle.argmax())
    before, at, after = cycle[top - 1], cycle[top], cycle[(top + 1) % len(cycle)]
    bend = 2 * at - before - after
    return float(at + (after - before) ** 2 / (8 * bend) if bend > 0 else at)
