"""The agent of Neumann et al. (2016): quantised misfits, a few fixed moves, value iteration."""

from backsolve.calibration.agents.tabular.agent import Tabular

__all__ = ["Tabular"]
