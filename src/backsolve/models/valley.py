"""Rosenbrock's valley, whose lowest point moves with each case's `alpha`, which is not context."""

from collections.abc import Mapping
from typing import Any

from backsolve.calibration.parameter import Parameter
from backsolve.calibration.problem import Problem


def simulate(params: Mapping[str, float], case: Mapping[str, Any]) -> dict[str, float]:
    """Both outputs are 0 at ``(alpha, alpha²)``.

    >>> simulate({"x1": 2, "x2": 4}, {"alpha": 2})
    {'along': 0.0, 'across': 0.0}
    """
    x1, x2 = float(params["x1"]), float(params["x2"])
    return {"along": (float(case.get("alpha", 1)) - x1) ** 2, "across": (x2 - x1**2) ** 2}


def moving_valley() -> Problem:
    coordinate = Parameter(-5, 5, step=0.01)
    return Problem(
        simulate,
        {"x1": coordinate, "x2": coordinate},
        {"along": 0.05, "across": 0.05},
        name="rosenbrock",
    )
