"""One call of the model and what came of it."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from time import perf_counter
from typing import Any

import numpy as np

from backsolve.arrays import Floats
from backsolve.calibration.case import Case
from backsolve.calibration.problem import Problem


@dataclass(frozen=True, eq=False)
class Run:
    """point: in the unit box. failure: why there are no outputs, or "".

    outputs: each output with a tolerance that the model gave, as a flat array. Those that the
    case measured are finite where it measured them; the rest may be missing or not finite.
    """

    point: Floats
    outputs: dict[str, Floats] = field(default_factory=dict)
    failure: str = ""
    seconds: float = 0.0


def run_model(problem: Problem, case: Case, point: Floats) -> Run:
    began = perf_counter()
    try:
        returned = problem.model(problem.box.named(point), dict(case.inputs))
        return Run(point, checked_outputs(problem, case, returned), seconds=perf_counter() - began)
    except Exception as error:
        failure = f"{type(error).__name__}: {error}"
        return Run(point, failure=failure, seconds=perf_counter() - began)


def checked_outputs(problem: Problem, case: Case, returned: Mapping[str, Any]) -> dict[str, Floats]:
    outputs = {
        name: np.array(returned[name], dtype=float).ravel()
        for name in problem.tolerances
        if name in returned
    }
    for name, target in case.targets.items():
        if name not in outputs:
            raise ValueError(f'the model gave no output "{name}"')
        if len(outputs[name]) != len(target.observed):
            raise ValueError(
                f'output "{name}" has {len(outputs[name])} values, not {len(target.observed)}'
            )
        if not np.isfinite(outputs[name][target.observed]).all():
            raise ValueError(f'output "{name}" is not finite')
    return outputs
