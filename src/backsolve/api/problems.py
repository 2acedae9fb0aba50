"""A problem, its cases and its agent, from however the user names them."""

from dataclasses import replace
from os import PathLike, fspath
from pathlib import Path
from typing import Any, TypeAlias

from backsolve import models
from backsolve.calibration.agents.base import Agent
from backsolve.calibration.agents.registry import agent_class
from backsolve.calibration.agents.storage import load_agent
from backsolve.calibration.case import NO_TARGET, Case
from backsolve.calibration.cases import CaseSource, read_cohort
from backsolve.calibration.problem import Model, Problem
from backsolve.calibration.simulators.base import Simulator
from backsolve.calibration.simulators.python_file import PythonFile
from backsolve.errors import InputError
from backsolve.tables.text import FilePath

ProblemSource: TypeAlias = Problem | FilePath
AgentSource: TypeAlias = Agent | FilePath | None


def load_problem(source: ProblemSource, *, id: str | None = None) -> Problem:
    """From a built-in's name, ``file.py:name`` or a TOML file. A Problem is passed through."""
    if isinstance(source, Problem):
        problem: Any = source
    elif not isinstance(source, str | PathLike):
        raise InputError(
            f"problem: got {source!r:.60}. Give a Problem, a built-in's name, "
            "file.py:name or a TOML file."
        )
    elif Path(source).suffix.lower() == ".toml":
        from backsolve.calibration.problem_file.reader import read_problem

        problem = read_problem(Path(source).expanduser(), _find)
    elif not isinstance(problem := _find(fspath(source), Path()), Problem):
        raise InputError(
            f'"{source}" is a function, not a Problem. Name a Problem, or name the function '
            "as the model in a TOML file that gives its parameters and tolerances."
        )
    return problem if id is None else replace(problem, id=id)


def _find(name: str, folder: Path) -> Problem | Model:
    if name in models.BUILT_IN:
        return models.BUILT_IN[name]()
    file, _, attribute = (name, "", "") if name.endswith(".py") else name.rpartition(":")
    if not file.endswith(".py"):
        raise InputError(
            f'no problem called "{name}". Give file.py:name, a .toml file, '
            f"or a built-in: {', '.join(models.BUILT_IN)}."
        )
    model = PythonFile(folder / Path(file).expanduser(), attribute)
    if not isinstance(model.found, Problem):
        return model
    return (
        model.found if isinstance(model.function, Simulator) else replace(model.found, model=model)
    )


def agent_for(problem: Problem, given: AgentSource) -> Agent:
    """Always a new one, so that the one given is never changed."""
    if given is None:
        return agent_class("planner")(problem)
    if isinstance(given, str | PathLike):
        given = load_agent(given)
    if not isinstance(given, Agent):
        raise InputError(f"agent: got {given!r:.60}. Give an agent, or an agent file's path.")
    return given.copy_for(problem)


def cases_to_run(problem: Problem, source: CaseSource | None, seed: int) -> list[Case]:
    """For training and checking, which need no targets, and a table only if the model does."""
    if source is None and _is_built_in(problem):
        problem = replace(problem, id=None, columns={})
        source = models.synthetic_cases(problem, rng=seed)
    elif source is None:
        if needed := [*problem.context, *problem.series, *filter(None, [problem.time])]:
            raise InputError(f"the model needs {', '.join(needed)}. Give a table of cases.")
        problem, source = replace(problem, id=None, columns={}, noise={}), [{"case": "1"}]
    cases = read_cohort(problem, source, need_targets=False).cases
    usable = [case for case in cases if case.lacking in ("", NO_TARGET)]
    if not usable:
        raise InputError(f"no case can be run: {cases[0].lacking if cases else 'there are none'}.")
    return usable


def _is_built_in(problem: Problem) -> bool:
    make = models.BUILT_IN.get(problem.name)
    return make is not None and make().parameters.keys() == problem.parameters.keys()
