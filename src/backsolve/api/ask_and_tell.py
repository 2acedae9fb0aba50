"""Fitting, for people who run their model themselves."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Self

import numpy as np

from backsolve.api.open_fit import OpenFit
from backsolve.api.problems import AgentSource, ProblemSource
from backsolve.arrays import Floats, Seed
from backsolve.calibration.agents.base import Goal
from backsolve.calibration.cases import CaseSource
from backsolve.calibration.jobs.play import Play
from backsolve.calibration.results import Fits
from backsolve.calibration.run import Run, checked_outputs, model_inputs, reason
from backsolve.calibration.simulators.base import BadOutput, RunFailed
from backsolve.errors import InputError
from backsolve.tables.text import FilePath


@dataclass(frozen=True)
class Request:
    """Please run ``model(parameters, inputs)`` for the case of this name."""

    case: str
    parameters: dict[str, float]
    inputs: dict[str, Any] = field(default_factory=dict)


class AskAndTell:
    """A fit that hands out its runs. Leaving its ``with`` block writes the results so far."""

    def __init__(self, work: OpenFit) -> None:
        self._work, self._job = work, work.job
        self._closed = False

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        if not self._closed:
            self._closed = True
            with self._work:
                self._work.save()

    @property
    def done(self) -> bool:
        return len(self._job.fits) == len(self._job.cases)

    @property
    def fits(self) -> Fits:
        """The cases that have ended so far."""
        return self._work.so_far()

    def ask(self) -> Request | None:
        """The next run, or None if the fit is done or must first be told of a run that is out."""
        if self._closed:
            return None
        asked = self._job.ask()
        if asked is None:
            if not self._job.busy:
                with self._work:
                    self._closed = True
                    self._work.workspace.abandon_if_worthless(self._job.futile_successes)
                    self._work.finish()
            return None
        play, point = asked
        return Request(play.case.name, self._job.problem.box.named(point), model_inputs(play.case))

    def tell(
        self, request: Request, outputs: Mapping[str, Any] | None = None, *, failure: str = ""
    ) -> None:
        """Give a run's outputs, or why it failed. The request may be from an earlier process."""
        if self._closed:
            raise InputError("this fit has ended or been closed, so it can be told no more.")
        if (outputs is None) == (not failure):
            raise InputError(f'case "{request.case}": give either outputs or failure="why".')
        play = self._job.play_named(request.case)
        point = self._point(play, request.parameters)
        run = Run(point, failure=str(failure))
        if outputs is not None:
            try:
                run = Run(point, checked_outputs(self._job.problem, play.case, outputs))
            except BadOutput as error:
                raise InputError(f'case "{request.case}": {error}. Tell it again.') from None
            except RunFailed as error:
                run = Run(point, failure=reason(error))
        self._job.tell(play, run)

    def _point(self, play: Play, parameters: Mapping[str, float]) -> Floats:
        box = self._job.problem.box
        if play.asked is not None and box.named(play.asked) == parameters:
            return play.asked
        for name, parameter in box.free.items():
            if not parameter.lower <= parameters.get(name, np.nan) <= parameter.upper:
                raise InputError(
                    f'parameter "{name}": got {parameters.get(name)!r}. '
                    f"Give a value from {parameter.lower:g} to {parameter.upper:g}."
                )
        return np.clip(box.scale([parameters[name] for name in box.names]), 0, 1)


def ask_and_tell(
    problem: ProblemSource,
    cases: CaseSource,
    *,
    agent: AgentSource = None,
    goal: Goal | None = None,
    budget: int | None = None,
    out: FilePath | None = None,
    id: str | None = None,
    rng: Seed = 0,
) -> AskAndTell:
    """Start a fit whose runs you make. The options are those of `fit`; the model may be None."""
    return AskAndTell(
        OpenFit(problem, cases, agent=agent, goal=goal, budget=budget, out=out, id=id, rng=rng)
    )
