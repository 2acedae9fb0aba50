"""The agents, by the name of their method."""

from importlib import import_module

from backsolve.calibration.agents.base import Agent
from backsolve.errors import InputError

METHODS = {"planner": "Planner", "tabular": "Tabular"}


def agent_class(method: str) -> type[Agent]:
    if method not in METHODS:
        raise InputError(f"method: expected {' or '.join(METHODS)}, got {method!r}.")
    return getattr(import_module(f"backsolve.calibration.agents.{method}"), METHODS[method])
