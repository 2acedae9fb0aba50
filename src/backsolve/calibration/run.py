"""One call of the model and what came of it."""

import traceback
from contextlib import nullcontext
from dataclasses import dataclass, field
from pathlib import Path
from time import perf_counter
from typing import Any

import numpy as np

from backsolve.arrays import Floats
from backsolve.calibration.case import Case
from backsolve.calibration.problem import Problem
from backsolve.calibration.simulators.base import BadOutput, RunFailed, Simulator
from backsolve.errors import JobError

BAD_OUTPUT = "wiring: "
LONGEST_REASON = 600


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
    model, params = problem.model, problem.box.named(point)
    inputs = model_inputs(case)
    began = perf_counter()
    try:
        with (
            model.attempt(params, inputs)
            if isinstance(model, Simulator)
            else nullcontext(model(params, inputs))
        ) as returned:
            outputs = checked_outputs(problem, case, returned)
    except JobError:
        raise
    except (Exception, SystemExit) as error:
        return Run(point, failure=reason(error), seconds=perf_counter() - began)
    return Run(point, outputs, seconds=perf_counter() - began)


def model_inputs(case: Case) -> dict[str, Any]:
    """A copy, because models do write into the arrays and lists that they are given."""
    inputs = case.inputs.copy()
    inputs.update({name: _copied(value) for name, value in inputs.items()})
    return inputs


def _copied(value: Any) -> Any:
    """Plain data only. Any other object, such as a solver, may be huge or refuse to be copied."""
    if type(value) in (list, tuple):
        return type(value)(map(_copied, value))
    if type(value) is dict:
        return {key: _copied(item) for key, item in value.items()}
    # Arrays and tables, told without loading pandas in every worker.
    return value.copy() if hasattr(value, "__array__") and hasattr(value, "copy") else value


def reason(error: BaseException) -> str:
    text = str(error).encode(errors="backslashreplace").decode()[:LONGEST_REASON]
    if isinstance(error, RunFailed):
        text = BAD_OUTPUT + text if isinstance(error, BadOutput) else text
    else:
        frame, line = list(traceback.walk_tb(error.__traceback__))[-1]
        file = Path(frame.f_code.co_filename)
        place = "" if file == Path(__file__) else f" ({file.name}, line {line})"
        text = f"{type(error).__name__}: {text}{place}"
    return "; ".join([text, *getattr(error, "__notes__", ())])


def checked_outputs(problem: Problem, case: Case, returned: Any) -> dict[str, Floats]:
    if not hasattr(returned, "keys"):
        raise BadOutput(
            f"the model returned {type(returned).__name__}, not a dict of outputs by name"
        )
    outputs = {
        name: _numbers(name, returned[name]) for name in problem.tolerances if name in returned
    }
    absent = [name for name in case.targets if name not in outputs]
    if absent or not outputs:
        gave = ", ".join(map(str, returned.keys())) or "nothing"
        name = (absent or list(problem.tolerances))[0]
        raise BadOutput(f'the model gave no output "{name}". It gave {gave}', missing=name)
    for name, target in case.targets.items():
        if len(outputs[name]) != len(target.observed):
            kind = RunFailed if np.isnan(outputs[name]).all() and outputs[name].size else BadOutput
            raise kind(
                f'output "{name}" has length {len(outputs[name])}, '
                f"but its measurement has length {len(target.observed)}"
            )
        if not np.isfinite(outputs[name][target.observed]).all():
            raise RunFailed(f'output "{name}" is NaN or infinite')
    if not case.targets and not any(np.isfinite(values).any() for values in outputs.values()):
        raise RunFailed("every output is NaN or infinite")
    return outputs


def _numbers(name: str, value: Any) -> Floats:
    try:
        array = np.asanyarray(value)
        if array.dtype.kind == "c":  # A negative number to a fractional power, for one.
            array = np.where(array.imag == 0, array.real, np.nan)
        return np.array(np.ma.filled(array.astype(float), np.nan)).ravel()
    except (TypeError, ValueError):
        raise BadOutput(f'output "{name}" is {value!r:.60}, not a number or an array') from None
