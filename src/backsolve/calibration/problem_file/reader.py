"""From a problem file to a Problem."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any, TypeAlias

from backsolve.calibration.parameter import Box, Parameter
from backsolve.calibration.problem import Model, Problem
from backsolve.calibration.problem_file.schema import ProblemKeys, read_keys, suggestion
from backsolve.calibration.problem_file.simulators import build_command, build_fmu
from backsolve.calibration.tolerance import Tolerance
from backsolve.errors import InputError

FindModel: TypeAlias = Callable[[str, Path], Problem | Model]


def read_problem(path: Path, find_model: FindModel) -> Problem:
    """``find_model(name, folder)`` looks up the `model` key. Paths are relative to the file."""
    keys = read_keys(path)
    try:
        return _build(keys, path.absolute(), find_model)
    except InputError as error:
        raise InputError(f"{path}: {error}") from error


def _build(keys: ProblemKeys, path: Path, find_model: FindModel) -> Problem:
    kinds = keys.model_fields_set & {"model", "command", "fmu"}
    if len(kinds) != 1:
        found = " and ".join(sorted(kinds)) or "none"
        raise InputError(f'give one of model = "...", [command] and [fmu]; found {found}.')
    try:
        named = None if keys.model is None else find_model(keys.model, path.parent)
    except InputError as error:
        raise InputError(f'key "model": {error}') from error
    base = named if isinstance(named, Problem) else None
    for name, tolerance in keys.tolerances.items():
        if base and name not in base.tolerances and ":" not in str(keys.model):
            hint = suggestion(name, base.tolerances)
            raise InputError(f'key "tolerances.{name}": {base.name} has no such output. {hint}')
        if base and tolerance.period is None:
            tolerance.period = base.periods.get(name)
    parts: dict[str, Any] = {
        "parameters": _parameters(keys, base),
        "tolerances": {n: Tolerance(t.size, t.period) for n, t in keys.tolerances.items()},
        "noise": keys.noise,
        "columns": keys.columns,
    }
    roles = {k: v for k, v in keys.given().items() if k in ("context", "time", "series", "id")}
    if base:
        parts = {part: {**getattr(base, part), **changes} for part, changes in parts.items()}
        return replace(base, **parts, **roles)
    name = path.parent.name if path.stem == "problem" else path.stem
    problem = Problem(named, **parts, **roles, name=name)  # type: ignore[arg-type]
    if keys.command:
        return replace(problem, model=build_command(keys.command, problem, path.parent))
    if keys.fmu:
        return replace(problem, model=build_fmu(keys.fmu, problem, path.parent))
    return problem


def _parameters(keys: ProblemKeys, base: Problem | None) -> dict[str, Parameter]:
    parameters = dict(base.parameters) if base else {}
    for name, written in keys.parameters.items():
        given = written.given()
        if "prior" in given:
            given["prior"] = tuple(given["prior"])
        if name in parameters:
            parameters[name] = _changed(parameters[name], given)
        elif base:
            hint = suggestion(name, parameters)
            raise InputError(f'key "parameters.{name}": {base.name} has no such parameter. {hint}')
        else:
            bounds: dict[str, Any] = {"lower": written.fixed, "upper": written.fixed} | given
            if lacking := [end for end in ("lower", "upper") if bounds[end] is None]:
                raise InputError(f'key "parameters.{name}.{lacking[0]}" is missing. Add it.')
            parameters[name] = Parameter(**bounds)
    return parameters if keys.free is None else _freed(parameters, keys)


def _changed(parameter: Parameter, given: Mapping[str, Any]) -> Parameter:
    """To bound a held parameter is to free it. An old start or prior out of bounds is dropped."""
    if parameter.fixed is not None and "fixed" not in given and given.keys() & {"lower", "upper"}:
        parameter = _released(parameter)
    lower, upper = given.get("lower", parameter.lower), given.get("upper", parameter.upper)
    if parameter.start is not None and not lower <= parameter.start <= upper:
        parameter = replace(parameter, start=None)
    if parameter.prior is not None and not lower <= parameter.prior[0] <= upper:
        parameter = replace(parameter, prior=None)
    return replace(parameter, **given)


def _released(parameter: Parameter) -> Parameter:
    start = parameter.fixed if parameter.start is None else parameter.start
    return replace(parameter, fixed=None, start=start)


def _freed(parameters: dict[str, Parameter], keys: ProblemKeys) -> dict[str, Parameter]:
    """Only those in `free` stay free. The others are held at their start."""
    free = keys.free or []
    for name in free:
        if name not in parameters:
            raise InputError(f'key "free": no parameter "{name}". {suggestion(name, parameters)}')
        if name in keys.parameters and keys.parameters[name].fixed is not None:
            raise InputError(f'key "free": "{name}" is also given a fixed value. Keep one.')
    box = Box(parameters)
    starts = box.named(box.start)
    return {
        name: _released(parameter) if name in free else _held(parameter, starts[name])
        for name, parameter in parameters.items()
    }


def _held(parameter: Parameter, default_start: float) -> Parameter:
    if parameter.fixed is not None:
        return parameter
    return replace(parameter, fixed=default_start if parameter.start is None else parameter.start)
