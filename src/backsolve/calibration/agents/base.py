"""What the driver expects of an agent.

An agent's proposals depend only on its seeds and on the order of the calls made to it, never on
the clock, so that replaying a journal rebuilds it exactly. With workers, several episodes are open
at once, each with at most one proposal outstanding.
"""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from copy import deepcopy
from dataclasses import dataclass
from os import PathLike
from typing import Any, ClassVar, Literal, Self, TypeAlias

import numpy as np

from backsolve.arrays import Flags, Floats
from backsolve.calibration.agents.outline import differences, outline_of
from backsolve.calibration.case import Case
from backsolve.calibration.problem import Problem
from backsolve.calibration.run import Run
from backsolve.errors import InputError

Goal: TypeAlias = Literal["met", "best"]
State: TypeAlias = dict[str, Any]


@dataclass(frozen=True, eq=False)
class Finding:
    """What an episode concludes. Points are in the unit box.

    best: the real run that is reported.
    low, high: the 90% interval of each free parameter.
    undetermined: which parameters the measurements leave open.
    rivals: runs at separate optima that fit about as well.
    """

    best: Run
    low: Floats
    high: Floats
    undetermined: Flags
    rivals: tuple[Run, ...] = ()


class Episode(ABC):
    """The search for one case's parameters."""

    case: Case

    @abstractmethod
    def propose(self) -> Floats | None:
        """The next point to run, in the unit box, or None once more runs would not help."""

    @abstractmethod
    def hear(self, run: Run) -> None:
        """Learn from a run of this case. After a resume it may not be the one proposed."""

    @abstractmethod
    def conclude(self) -> Finding | None:
        """End the episode, at any point. None if no run succeeded."""


class Agent(ABC):
    """What has been learned about one problem's model. It holds no reference to the model."""

    method: ClassVar[str]
    # Raised whenever `state` changes its layout. `restore` must go on reading every earlier one.
    state_version: ClassVar[int] = 1

    def __init__(self, problem: Problem) -> None:
        """An agent that knows nothing yet. It must not run the model."""
        self.outline = outline_of(problem)

    def __repr__(self) -> str:
        return f"<{self.method} agent for {self.outline['name']}>"

    def state(self) -> State:
        """All that has been learned: numeric arrays and JSON values, in dicts and lists."""
        raise NotImplementedError

    def restore(self, state: State, version: int) -> None:
        """Take up `state` in a new agent. Raise ValueError if its parts do not fit together."""
        raise NotImplementedError

    def check_made_for(self, problem: Problem) -> None:
        """Refuse a problem with other parameters, outputs or context, naming each difference."""
        if found := list(differences(self.outline, outline_of(problem))):
            raise InputError(
                f"agent: it was made for another problem: {'; '.join(found)}. "
                "Use the problem that it was made for, or train a new agent."
            )

    def copy_for(self, problem: Problem) -> Self:
        """A separate agent that knows as much, with this problem's start, prior and tolerances."""
        self.check_made_for(problem)
        copy = type(self)(problem)
        copy.restore(deepcopy(self.state()), self.state_version)
        return copy

    def save(self, path: str | PathLike[str]) -> None:
        """Write the file that `backsolve.load_agent` opens."""
        from backsolve.calibration.agents.storage import save_agent

        save_agent(self, path)

    @abstractmethod
    def default_budget(self, goal: Goal) -> int:
        """The most runs for one case when the user names no budget."""

    @abstractmethod
    def begin(self, case: Case, goal: Goal, budget: int, rng: np.random.Generator) -> Episode:
        """Start on a case. The driver ends it at the budget, or once met if that is the goal."""

    @abstractmethod
    def default_training_runs(self) -> int:
        """The cost of training when the user names none."""

    @abstractmethod
    def lessons(
        self, cases: Sequence[Case], runs: int, rng: np.random.Generator
    ) -> Iterator[list[Episode]]:
        """Training, as rounds of episodes that propose at most `runs` points between them.

        The driver plays every episode of a round until it proposes None, and concludes it,
        before it asks for the next round. The cases may have no targets.
        """
