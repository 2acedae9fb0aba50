"""Hand a problem to another reinforcement-learning library."""

from importlib.util import find_spec
from typing import TYPE_CHECKING

from backsolve.api.problems import ProblemSource, load_problem
from backsolve.calibration.cases import CaseSource
from backsolve.errors import InputError

if TYPE_CHECKING:
    import gymnasium


def environment(
    problem: ProblemSource, cases: CaseSource, *, budget: int | None = None
) -> "gymnasium.Env":
    """A Gymnasium environment in which an episode fits one case and a step is one model run.

    budget: the runs after which an episode is truncated.
    """
    if find_spec("gymnasium") is None:
        raise InputError('environment: Gymnasium is missing. Run: pip install "backsolve[gym]"')
    import gymnasium

    from backsolve.calibration.environment import ID

    # Through `make`, so that it has the `spec` from which checkers and vectors make copies.
    return gymnasium.make(ID, problem=load_problem(problem), cases=cases, budget=budget).unwrapped
