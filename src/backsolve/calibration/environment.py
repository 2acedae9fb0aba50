"""Any problem as a Gymnasium environment, for trying other reinforcement learners on it."""

from collections.abc import Mapping
from typing import Any, TypeAlias

import gymnasium
import numpy as np
from gymnasium import spaces

from backsolve.arrays import Floats
from backsolve.calibration.case import Case
from backsolve.calibration.cases import CaseSource, read_cohort
from backsolve.calibration.problem import Problem
from backsolve.calibration.run import Run, run_model
from backsolve.errors import InputError
from backsolve.running.pool import check_count

Observation: TypeAlias = dict[str, Floats]

ID = "backsolve/Calibration-v0"
CURVE_SEGMENTS = 8
LARGEST = 20.0  # of any observed number; asinh reaches it at 240 million tolerances


class CalibrationEnv(gymnasium.Env[Any, Floats]):
    """An episode is one case, and a step is one run of the model.

    The action is the point to run, with each free parameter scaled to [-1, 1]. The reward is 0 for
    a run that meets the case, which ends the episode, and -1 for any other.

    Cases differ in what was measured and in the length of their curves, so observations have
    fixed slots: one for each number, and one for the mean of each eighth of a curve.
    """

    def __init__(
        self,
        problem: Problem,
        cases: CaseSource,
        *,
        budget: int | None = None,
        render_mode: None = None,
    ) -> None:
        if render_mode is not None:  # a TypeError makes libraries try again without one
            raise TypeError(f"render_mode: nothing is drawn, so give None, not {render_mode!r}.")
        self.problem = problem
        self.budget = 20 * (len(problem.box) + 1) if budget is None else budget
        check_count("budget", self.budget)
        given = read_cohort(problem, cases).cases
        self.cases = [case for case in given if not case.lacking]
        if not self.cases:
            raise InputError(f"cases: none can be fitted ({given[0].lacking}). Fill one in.")
        self.slots: dict[str, int] = {}
        for name in problem.tolerances:
            if targets := [case.targets[name] for case in self.cases if name in case.targets]:
                self.slots[name] = min(CURVE_SEGMENTS, max(len(t.measured) for t in targets))
        measured = np.array(
            [self._slotted({n: t.measured for n, t in c.targets.items()}) for c in self.cases]
        )
        self._about_cases = {
            "measured": np.isfinite(measured),
            "target": _standardised(measured),
            "context": _standardised(np.array([case.context for case in self.cases])),
        }
        self._number = 0
        self._runs: int | None = None  # until the first reset
        self.action_space = spaces.Box(-1, 1, (len(problem.box),), np.float32)
        parts: dict[str, Any] = {
            key: spaces.Box(-LARGEST, LARGEST, values.shape, np.float32)
            for key, values in self._observe(None).items()
        }
        self.observation_space = spaces.Dict(parts)

    @property
    def case(self) -> Case:
        return self.cases[self._number]

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Observation, dict[str, Any]]:
        """Begin on a random case, or on ``options["case"]``. It costs no run."""
        super().reset(seed=seed)
        if (name := (options or {}).get("case")) is None:
            self._number = int(self.np_random.integers(len(self.cases)))
        elif str(name) in (names := [case.name for case in self.cases]):
            self._number = names.index(str(name))
        else:
            raise InputError(f"case {name!r}: no such case can be fitted. Try {names[0]!r}.")
        self._runs = 0
        return self._observe(None), {"case": self.case.name}

    def step(self, action: Floats) -> tuple[Observation, float, bool, bool, dict[str, Any]]:
        if self._runs is None:
            raise gymnasium.error.ResetNeeded("step: no case has begun. Call reset first.")
        box, action = self.problem.box, np.asarray(action, dtype=float)
        if action.shape != (len(box),) or np.isnan(action).any():
            raise InputError(f"action: expected {len(box)} numbers from -1 to 1, got {action}.")
        run = run_model(self.problem, self.case, (action.clip(-1, 1) + 1) / 2)
        self._runs += 1
        met = not run.failure and self.case.is_met_by(run.outputs)
        info = {
            "case": self.case.name,
            "parameters": box.named(run.point),
            # Lists, since a vector environment stacks arrays, and curves differ in length.
            "outputs": {name: values.tolist() for name, values in run.outputs.items()},
            "failure": run.failure,
            "is_success": met,
        }
        spent = not met and self._runs >= self.budget
        return self._observe(run), 0.0 if met else -1.0, met, spent, info

    def _observe(self, run: Run | None) -> Observation:
        outputs = run.outputs if run else {}
        targets = self.case.targets if outputs else {}
        residuals = {n: t.difference(outputs[n]) / t.tolerance for n, t in targets.items()}
        misfits = [targets[n].misfit(outputs[n]) if n in targets else 0 for n in self.slots]
        parts: dict[str, Any] = {
            **{key: rows[self._number] for key, rows in self._about_cases.items()},
            "point": 2 * (run.point if run else self.problem.box.start) - 1,
            "has_outputs": [bool(outputs)],
            "residual": np.arcsinh(self._slotted(residuals)),
            "misfit": np.arcsinh(misfits),
        }
        return {
            key: np.nan_to_num(np.clip(values, -LARGEST, LARGEST)).astype(np.float32)
            for key, values in parts.items()
            if len(values)
        }

    def _slotted(self, values: Mapping[str, Floats]) -> Floats:
        """NaN in the slots that these values do not reach."""
        return np.array(
            [
                segment.mean() if len(segment) else np.nan
                for name, count in self.slots.items()
                for segment in np.array_split(values.get(name, np.empty(0)), count)
            ]
        )


def _standardised(table: Floats) -> Floats:
    """Each column in standard deviations from its mean over the cases."""
    spread = np.nanstd(table, axis=0)
    return (table - np.nanmean(table, axis=0)) / np.where(spread > 0, spread, 1)


gymnasium.register(ID, entry_point=f"{__name__}:CalibrationEnv")
