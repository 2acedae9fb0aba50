"""Find the parameters that make a simulator reproduce measurements."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from backsolve import models as models
    from backsolve import plot as plot
    from backsolve import reporting as reporting
    from backsolve.api.ask_and_tell import Request as Request
    from backsolve.api.ask_and_tell import ask_and_tell as ask_and_tell
    from backsolve.api.batch import invert_lines as invert_lines
    from backsolve.api.calibrate import fit as fit
    from backsolve.api.check import check as check
    from backsolve.api.environment import environment as environment
    from backsolve.api.image import invert as invert
    from backsolve.api.problems import load_problem as load_problem
    from backsolve.api.read import read_survey as read_survey
    from backsolve.api.simulate import simulate as simulate
    from backsolve.api.train import train as train
    from backsolve.calibration.agents.storage import load_agent as load_agent
    from backsolve.calibration.parameter import Parameter as Parameter
    from backsolve.calibration.problem import Problem as Problem
    from backsolve.calibration.tolerance import Tolerance as Tolerance
    from backsolve.errors import InputError as InputError
    from backsolve.imaging.synthetic.earth import Body as Body
    from backsolve.imaging.synthetic.earth import Earth as Earth
    from backsolve.imaging.synthetic.earth import Layer as Layer

__version__ = "0.1.0"

# Names load on first use, so that the command line starts without NumPy or Numba.
_HOMES = {
    "InputError": "errors",
    "Parameter": "calibration.parameter",
    "Problem": "calibration.problem",
    "Tolerance": "calibration.tolerance",
    "Request": "api.ask_and_tell",
    "ask_and_tell": "api.ask_and_tell",
    "check": "api.check",
    "environment": "api.environment",
    "fit": "api.calibrate",
    "load_problem": "api.problems",
    "train": "api.train",
    "load_agent": "calibration.agents.storage",
    "read_survey": "api.read",
    "invert": "api.image",
    "invert_lines": "api.batch",
    "simulate": "api.simulate",
    "Body": "imaging.synthetic.earth",
    "Earth": "imaging.synthetic.earth",
    "Layer": "imaging.synthetic.earth",
}
_SUBPACKAGES = ("models", "plot", "reporting")
__all__ = [*_HOMES, *_SUBPACKAGES]


def __getattr__(name: str) -> Any:
    if name in _SUBPACKAGES:
        return import_module(f"backsolve.{name}")
    if name in _HOMES:
        return getattr(import_module(f"backsolve.{_HOMES[name]}"), name)
    raise AttributeError(f"module 'backsolve' has no attribute {name!r}")


def __dir__() -> list[str]:
    return sorted(__all__)
