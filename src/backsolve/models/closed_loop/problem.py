"""The circulation's parameters and tolerances."""

from dataclasses import replace

from backsolve.calibration.parameter import Parameter
from backsolve.calibration.problem import Problem
from backsolve.models.closed_loop.model import draw_loops, simulate

# By the last word of a parameter's name.
UNITS = {
    "volume": "mL",
    "elastance": "mmHg/mL",
    "compliance": "mL/mmHg",
    "resistance": "mmHg s/mL",
    "impedance": "mmHg s/mL",
    "inertance": "mmHg s²/mL",
    "peak": "ms",
}


def with_units(parameters: dict[str, Parameter]) -> dict[str, Parameter]:
    return {name: replace(p, unit=UNITS[name.split("_")[-1]]) for name, p in parameters.items()}


def _free(normal: float, lower: float, upper: float) -> Parameter:
    return Parameter(lower, upper, log=True, start=normal)


def _held(normal: float, lower: float, upper: float) -> Parameter:
    return Parameter(lower, upper, log=lower > 0, start=normal, fixed=normal)


PARAMETERS = {
    "stressed_volume": _free(900, 300, 4000),
    "lv_active_elastance": _free(2.3, 0.08, 12),
    "lv_passive_elastance": _free(0.08, 0.01, 0.8),
    "rv_active_elastance": _free(0.5, 0.1, 3),
    "systemic_resistance": _free(0.95, 0.2, 4),
    "systemic_compliance": _free(1.5, 0.25, 10),
    "pulmonary_resistance": _free(0.05, 0.005, 1.5),
    "pulmonary_compliance": _free(4.5, 0.3, 20),
    "pulmonary_impedance": _free(0.015, 0.003, 0.1),
    "rv_passive_elastance": _held(0.04, 0.01, 0.4),
    "lv_dead_volume": _held(10, 0, 500),
    "rv_dead_volume": _held(10, 0, 300),
    "time_to_peak": _held(350, 100, 600),  # at 75 beats a minute
    "la_active_elastance": _held(0.15, 0.01, 1),
    "la_passive_elastance": _held(0.2, 0.04, 1),
    "ra_active_elastance": _held(0.08, 0.01, 1),
    "ra_passive_elastance": _held(0.1, 0.03, 1),
    "systemic_impedance": _held(0.03, 0.005, 0.2),
    "systemic_vein_resistance": _held(0.04, 0.01, 0.2),
    "systemic_vein_compliance": _held(50, 10, 200),
    "pulmonary_vein_resistance": _held(0.01, 0.003, 0.1),
    "pulmonary_vein_compliance": _held(8, 2, 40),
    "mitral_valve_resistance": _held(0.004, 0.001, 0.2),
    "aortic_valve_resistance": _held(0.006, 0.001, 0.4),
    "tricuspid_valve_resistance": _held(0.003, 0.001, 0.1),
    "pulmonary_valve_resistance": _held(0.006, 0.001, 0.2),
    "mitral_valve_inertance": _held(2e-4, 5e-5, 2e-3),
    "aortic_valve_inertance": _held(5e-4, 1e-4, 5e-3),
    "tricuspid_valve_inertance": _held(1.5e-4, 5e-5, 2e-3),
    "pulmonary_valve_inertance": _held(2e-4, 5e-5, 5e-3),
}
TOLERANCES = {
    "sbp_mmHg": 3,
    "dbp_mmHg": 3,
    "pa_sys_mmHg": 2,
    "pa_dia_mmHg": 2,
    "pcwp_mmHg": 2,
    "co_L_min": 0.3,
    "lvef_pct": 3,
    "map_mmHg": 3,
    "pa_mean_mmHg": 2,
    "cvp_mmHg": 2,
    "lv_edv_mL": 10,
    "lv_esv_mL": 10,
    "rv_edv_mL": 10,
    "rv_esv_mL": 10,
    "rvef_pct": 3,
    "ejection_time_ms": 20,
}


def whole_heart() -> Problem:
    return Problem(
        simulate,
        with_units(PARAMETERS),
        dict(TOLERANCES),
        context=["hr_bpm"],
        illustrate=draw_loops,
        name="circulation",
    )
