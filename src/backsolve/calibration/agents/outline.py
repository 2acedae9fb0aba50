"""A problem without its model, as plain data: what an agent remembers it was made for."""

from collections.abc import Iterator, Sequence
from dataclasses import asdict
from typing import Any, NoReturn, TypeAlias

import numpy as np

from backsolve.calibration.parameter import Parameter
from backsolve.calibration.problem import Problem
from backsolve.calibration.tolerance import Tolerance

Outline: TypeAlias = dict[str, Any]

MOST_NAMED = 5  # of a list of names in a message


def outline_of(problem: Problem) -> Outline:
    return {
        "name": problem.name,
        "parameters": {
            name: {field: _plain(value) for field, value in asdict(parameter).items()}
            for name, parameter in problem.parameters.items()
        },
        "outputs": {
            name: {
                "size": _plain(given.size if isinstance(given, Tolerance) else given),
                "period": problem.periods.get(name),
            }
            for name, given in problem.tolerances.items()
        },
        "context": list(problem.context),
        "noise": {name: _plain(noise) for name, noise in problem.noise.items()},
        "time": problem.time,
        "series": list(problem.series),
    }


def _plain(value: object) -> Any:
    return np.asarray(value).tolist()


def stand_in(outline: Outline) -> Problem:
    """A problem with this outline, from which an agent can be built but nothing can be run."""
    return Problem(
        _absent_model,
        {name: Parameter(**fields) for name, fields in outline["parameters"].items()},
        {name: Tolerance(**fields) for name, fields in outline["outputs"].items()},
        **{key: outline[key] for key in ("context", "noise", "time", "series", "name")},
    )


def _absent_model(params: dict[str, float], case: dict[str, Any]) -> NoReturn:
    raise RuntimeError("an agent file holds no model")


def differences(agent: Outline, problem: Outline) -> Iterator[str]:
    """Each thing that would make what the agent learned untrue of the problem.

    Starts, priors, tolerances and noise may differ: they change the question, not the model.
    """
    kinds = {"parameters": "parameter", "outputs": "output", "context": "context column"}
    for key, kind in kinds.items():
        yield from _name_differences(kind, list(agent[key]), list(problem[key]))
    for key, describe in (("parameters", _span), ("outputs", _wrapping)):
        for name in filter(problem[key].__contains__, agent[key]):
            known, given = describe(agent[key][name]), describe(problem[key][name])
            if known != given:
                yield f'{kinds[key]} "{name}" is {known} in the agent but {given} in the problem'


def _name_differences(kind: str, known: Sequence[str], given: Sequence[str]) -> Iterator[str]:
    for owner, names, others in (("agent", known, given), ("problem", given, known)):
        if extra := [f'"{name}"' for name in names if name not in others]:
            more = f" and {len(extra) - MOST_NAMED} more" if len(extra) > MOST_NAMED else ""
            listed = ", ".join(extra[:MOST_NAMED]) + more
            yield f"only the {owner} has the {kind}{'s' * (len(extra) > 1)} {listed}"
    if known != given and set(known) == set(given):
        yield f"the {kind}s are in another order; the agent's is {', '.join(known)}"


def _span(parameter: dict[str, Any]) -> str:
    # Twelve digits, so that a bound computed on another machine is still the same bound.
    if parameter["fixed"] is not None:
        return f"fixed at {parameter['fixed']:.12g}"
    scale = "log" if parameter["log"] else "linear"
    return f"from {parameter['lower']:.12g} to {parameter['upper']:.12g} on a {scale} scale"


def _wrapping(output: dict[str, Any]) -> str:
    return f"of period {output['period']:.12g}" if output["period"] else "not periodic"
