"""Three conduction speeds from the QRS complex."""

from collections.abc import Sequence

from backsolve.calibration.parameter import Parameter
from backsolve.calibration.problem import Problem
from backsolve.calibration.tolerance import Tolerance
from backsolve.errors import InputError
from backsolve.models.conduction.model import ANATOMY, draw_leads, simulate


def conduction_speeds(context: Sequence[str]) -> Problem:
    purkinje = Parameter(500, 5000, log=True, start=1500, step=5, unit="mm/s")
    problem = Problem(
        simulate,
        {
            "myocardium_speed": Parameter(200, 1000, log=True, start=400, step=5, unit="mm/s"),
            "left_purkinje_speed": purkinje,
            "right_purkinje_speed": purkinje,
        },
        {"qrs_duration_ms": 5, "qrs_axis_deg": Tolerance(10, period=360)},
        context=context,
        illustrate=draw_leads,
        name="electrophysiology",
    )
    for name in problem.context:
        if name not in ANATOMY:
            raise InputError(
                f'context "{name}": the model has no such input. Choose from {", ".join(ANATOMY)}.'
            )
    return problem
