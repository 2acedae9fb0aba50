"""What a search did, for its report."""

from dataclasses import dataclass

from backsolve.arrays import Floats


@dataclass(frozen=True)
class Trial:
    """One model of one round. `chosen` models are the parents of the next round."""

    round: int
    move: str
    solves: int
    chi2: float
    cost: float
    epsilon: float
    chosen: bool


@dataclass(frozen=True, eq=False)
class History:
    """q_values: (states, actions), as the search left them. stop: why it ended."""

    trials: list[Trial]
    q_values: Floats
    states: list[str]
    actions: list[str]
    budget: int
    stop: str
