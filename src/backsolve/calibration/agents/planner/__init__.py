"""The default agent: it learns a model of the simulator and plans each run on it."""

from backsolve.calibration.agents.planner.agent import Planner

__all__ = ["Planner"]
