"""What a search did, for its report."""

from dataclasses import dataclass, replace

import numpy as np

from backsolve.arrays import Floats


@dataclass(frozen=True)
class Trial:
    """One model of one round. `chosen` models are the parents of a later round."""

    round: int
    move: str
    solves: int
    chi2: float
    cost: float
    epsilon: float
    chosen: bool = False


@dataclass(frozen=True, eq=False)
class History:
    """q_values: (states, actions), as the search left them. stop: why it ended.

    other_solves: spent outside the trials, on the first model and on the last.
    """

    trials: list[Trial]
    q_values: Floats
    states: list[str]
    actions: list[str]
    budget: int
    stop: str
    other_solves: int = 1

    @property
    def solves(self) -> int:
        return sum(trial.solves for trial in self.trials) + self.other_solves

    @staticmethod
    def joined(histories: list["History"]) -> "History":
        """Of searches side by side, round by round. Each one's costs count from its own lowest."""
        trials = [
            replace(trial, cost=trial.cost - lowest)
            for history in histories
            for lowest in [min((trial.cost for trial in history.trials), default=0)]
            for trial in history.trials
        ]
        return replace(
            histories[0],
            trials=sorted(trials, key=lambda trial: trial.round),
            q_values=np.mean([history.q_values for history in histories], axis=0),
            budget=sum(history.budget for history in histories),
            stop="budget" if any(h.stop == "budget" for h in histories) else "stationary",
            other_solves=sum(history.other_solves for history in histories),
        )
