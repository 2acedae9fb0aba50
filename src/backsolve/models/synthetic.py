"""Cases with a known answer, for each built-in model."""

from collections.abc import Callable
from typing import TypeAlias

import numpy as np
import pandas as pd

from backsolve.arrays import Seed
from backsolve.calibration.problem import Problem

Values: TypeAlias = dict[str, float]
# The true parameters and the case's inputs.
Draw: TypeAlias = Callable[[Problem, np.random.Generator], tuple[Values, Values]]

# Kinds of patient: their share, and the factors that set them apart from a normal adult.
CONDITIONS: list[tuple[float, Values]] = [
    (0.45, {}),
    (0.15, {"systemic_resistance": 1.35, "systemic_compliance": 0.65, "lv_active_elastance": 1.4}),
    (0.15, {"lv_active_elastance": 0.22, "lv_passive_elastance": 0.8, "stressed_volume": 1.4}),
    (0.15, {"lv_passive_elastance": 2.0, "lv_active_elastance": 1.3, "stressed_volume": 1.3}),
    (0.1, {"pulmonary_resistance": 5, "pulmonary_compliance": 0.4, "rv_active_elastance": 1.5}),
]
SPREAD = 0.06  # between patients of one kind, as a share of each parameter's range
# What a living patient can show.
PLAUSIBLE = {"sbp_mmHg": (75, 210), "dbp_mmHg": (40, 120), "co_L_min": (2.5, 11)}
CATHETER_AND_ECHO = (*PLAUSIBLE, "pa_sys_mmHg", "pa_dia_mmHg", "pcwp_mmHg", "lvef_pct")


def _patient(problem: Problem, rng: np.random.Generator) -> tuple[Values, Values]:
    box = problem.box
    shares, conditions = zip(*CONDITIONS, strict=True)
    factors = conditions[rng.choice(len(shares), p=shares)]
    typical = box.scale(box.values(box.start) * [factors.get(name, 1) for name in box.names])
    point = np.clip(rng.normal(typical, SPREAD), 0, 1)
    return box.named(point), {"hr_bpm": float(rng.integers(55, 106))}


def _anywhere(problem: Problem, rng: np.random.Generator) -> Values:
    return problem.box.named(rng.random(len(problem.box)))


def _any_heart(problem: Problem, rng: np.random.Generator) -> tuple[Values, Values]:
    return _anywhere(problem, rng), {"hr_bpm": float(rng.integers(55, 106))}


def _any_conduction(problem: Problem, rng: np.random.Generator) -> tuple[Values, Values]:
    anatomy = {
        "heart_scale": rng.uniform(0.85, 1.2),
        "heart_tilt_deg": rng.uniform(20, 70),
        "heart_rotation_deg": rng.uniform(-20, 20),
    }
    return _anywhere(problem, rng), {name: anatomy[name] for name in problem.context}


def _any_valley(problem: Problem, rng: np.random.Generator) -> tuple[Values, Values]:
    alpha = rng.uniform(-2, 2)
    return {"x1": alpha, "x2": alpha**2}, {"alpha": alpha}


DRAWS: dict[str, Draw] = {
    "circulation": _patient,
    "electrophysiology": _any_conduction,
    "rosenbrock": _any_valley,
}
MOST_DRAWS = 50  # for one case; a problem with narrowed bounds may hold no plausible patient


def draw_cases(problem: Problem, count: int, truth: bool, rng: Seed) -> pd.DataFrame:
    generator = np.random.default_rng(rng)
    draw = DRAWS.get(problem.name, _any_heart)
    targets = [
        name for name in problem.tolerances if draw is not _patient or name in CATHETER_AND_ECHO
    ]
    limits = PLAUSIBLE if draw is _patient else {"lv_esv_mL": (10, np.inf)}
    rows = []
    for number in range(1, count + 1):
        for _ in range(MOST_DRAWS):
            params, inputs = draw(problem, generator)
            outputs = problem.model(params, inputs)
            if all(low <= outputs.get(name, low) <= high for name, (low, high) in limits.items()):
                break
        answer = {f"true_{name}": params[name] for name in problem.box.names if truth}
        rows.append({"case": str(number)} | inputs | {n: outputs[n] for n in targets} | answer)
    return pd.DataFrame(rows)
