"""The four set-ups of Neumann et al. (2016): their parameters, bounds, targets and thresholds."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from backsolve.calibration.parameter import Parameter
from backsolve.calibration.problem import Problem
from backsolve.errors import InputError
from backsolve.models.closed_loop import model
from backsolve.models.closed_loop.problem import PARAMETERS, with_units

# Each set-up takes the first so many of both.
SETUPS = {"2p": 2, "3p": 3, "5p": 5, "6p": 6}
UNKNOWNS = {
    "initial_volume": Parameter(200, 1000, start=400),
    "lv_max_elastance": Parameter(0.2, 5, start=2.4),
    "systemic_resistance": Parameter(0.38, 1.9, start=0.83),
    "systemic_compliance": Parameter(0.7, 8, start=1.9),
    "lv_dead_volume": Parameter(-50, 500, start=10),
    "time_to_peak": Parameter(100, 600, start=300),
}
THRESHOLDS = {
    "lv_edv_mL": 20,
    "lv_esv_mL": 20,
    "map_mmHg": 10,
    "sbp_mmHg": 10,
    "dbp_mmHg": 10,
    "ejection_time_ms": 50,
}
STRESSED_ELSEWHERE = 510  # mL, outside the left ventricle at the start


def published_setup(setup: str) -> Problem:
    if setup not in SETUPS:
        raise InputError(f"circulation: no set-up {setup!r}. Choose from {', '.join(SETUPS)}.")
    size = SETUPS[setup]
    free = dict(list(UNKNOWNS.items())[:size])
    rest = UNKNOWNS | {
        name: parameter
        for name, parameter in PARAMETERS.items()
        if name not in (*UNKNOWNS, "stressed_volume", "lv_active_elastance")
    }
    return Problem(
        simulate,
        with_units({name: replace(p, fixed=p.start) for name, p in rest.items()} | free),
        dict(list(THRESHOLDS.items())[:size]),
        context=["hr_bpm"],
        illustrate=draw_loops,
        name=f"circulation-{setup}",
    )


def simulate(params: Mapping[str, float], case: Mapping[str, Any]) -> dict[str, float]:
    return model.simulate(_translated(params), case)


def draw_loops(axes: Any, params: Mapping[str, float], case: Mapping[str, Any]) -> None:
    model.draw_loops(axes, _translated(params), case)


def _translated(params: Mapping[str, float]) -> dict[str, float]:
    """`initial_volume` is what the left ventricle holds before the first beat."""
    return dict(params) | {
        "stressed_volume": STRESSED_ELSEWHERE + params["initial_volume"] - params["lv_dead_volume"],
        "lv_active_elastance": params["lv_max_elastance"] - params["lv_passive_elastance"],
    }
