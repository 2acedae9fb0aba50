"""Is the model wired up properly? A few runs tell."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, TypeAlias

import numpy as np

from backsolve.arrays import Floats
from backsolve.calibration.case import Case
from backsolve.calibration.problem import Problem
from backsolve.calibration.run import Run
from backsolve.calibration.tolerance import short_way_round

RunAll: TypeAlias = Callable[[Case, Sequence[Floats]], list[Run]]
POINTS_TO_FIND_A_START = 8
REPEATS = 2
MOVE = 0.25
SCATTERS_THAT_MAKE_AN_EFFECT = 3


@dataclass
class Checkup:
    """effects: for each parameter, how far it moved each output, in tolerances.

    scatter: how far each output moved between identical runs, if at all.
    untested: parameters of which every move failed.
    """

    problem: str
    case: str
    runs: list[Run] = field(repr=False, default_factory=list)
    effects: dict[str, dict[str, float]] = field(default_factory=dict)
    scatter: dict[str, float] = field(default_factory=dict)
    dead_parameters: list[str] = field(default_factory=list)
    untested: list[str] = field(default_factory=list)
    constant_outputs: list[str] = field(default_factory=list)
    missing_outputs: list[str] = field(default_factory=list)
    misshapen: list[str] = field(default_factory=list)

    @property
    def is_usable(self) -> bool:
        return len(self.dead_parameters) < len(self.effects)

    @property
    def failures(self) -> list[str]:
        return [run.failure for run in self.runs if run.failure]

    @property
    def seconds_per_run(self) -> float:
        return float(np.median([run.seconds for run in self.runs]))

    def faults(self) -> list[str]:
        scatter = [f"{name} (by {size:.2g} tolerances)" for name, size in self.scatter.items()]
        lists = {
            "Missing outputs, which the model does not give as numbers": self.missing_outputs,
            "Outputs that do not match their measurement": self.misshapen,
            "Dead parameters, which move no output": self.dead_parameters,
            "Constant outputs, which no parameter moves": self.constant_outputs,
            "Random outputs, which differ between identical runs": scatter,
            "Parameters of which every move failed": self.untested,
            f"{len(self.failures)} of {len(self.runs)} runs failed": self.failures[:1],
        }
        return [f"{title}: {', '.join(names)}" for title, names in lists.items() if names]

    def summary(self) -> dict[str, Any]:
        extra = {"failures": self.failures, "seconds_per_run": self.seconds_per_run}
        return {"job": "check"} | vars(self) | extra | {"runs": len(self.runs)}

    def __str__(self) -> str:
        lines = [f"{self.problem}: {len(self.runs)} runs, {self.seconds_per_run:.3g} s per run"]
        width = max(map(len, self.effects), default=0)
        for name, effects in self.effects.items():
            largest = sorted(effects.items(), key=lambda item: -item[1])[:4]
            moved = ", ".join(f"{output} by {size:.3g}" for output, size in largest)
            lines.append(f"  {name:{width}}  moves {moved + ' tolerances' if moved else 'nothing'}")
        return "\n".join([*lines, *(self.faults() or ["Nothing is wrong with the wiring."])])


class Examiner:
    """Runs one case without its targets, so that a missing output hides no other fault."""

    def __init__(self, problem: Problem, case: Case, run_all: RunAll) -> None:
        self.problem, self.case = problem, case
        self.checkup = Checkup(problem.name, case.name)
        self._run_all = run_all
        self._rng = np.random.default_rng(0)

    def examine(self) -> Checkup:
        report, box = self.checkup, self.problem.box
        starts = [box.start, *self._rng.random((POINTS_TO_FIND_A_START - 1, len(box)))]
        base = next((run for start in starts for run in self._run([start])), None)
        if base is None:
            return report
        self._check_shapes(base)
        report.scatter = self._moved(base, self._run([base.point] * REPEATS))
        near = np.where(base.point > 0.5, base.point - MOVE, base.point + MOVE)
        self._move(base, box.names, [near])
        # A parameter may act only near a bound, or only once the others have left their start.
        self._move(base, self._idle(), [np.zeros(len(box)), np.ones(len(box))])
        for other in self._run([self._rng.random(len(box))]) if self._idle() else ():
            self._move(other, self._idle(), [(other.point + 0.5) % 1])
        report.untested = [name for name in box.names if name not in report.effects]
        report.dead_parameters = [name for name, moved in report.effects.items() if not moved]
        alive = {output for moved in report.effects.values() for output in moved}
        accounted = {*alive, *report.missing_outputs, *report.scatter}
        report.constant_outputs = [n for n in self.problem.tolerances if n not in accounted]
        return report

    def _run(self, points: Sequence[Floats]) -> list[Run]:
        """Those that succeed."""
        runs = self._run_all(replace(self.case, targets={}), points)
        self.checkup.runs += runs
        return [run for run in runs if not run.failure]

    def _idle(self) -> list[str]:
        return [name for name in self.problem.box.names if not self.checkup.effects.get(name)]

    def _check_shapes(self, base: Run) -> None:
        for name in self.problem.tolerances:
            output, target = base.outputs.get(name), self.case.targets.get(name)
            if output is None or not np.isfinite(output).any():
                self.checkup.missing_outputs.append(name)
            elif target and len(output) != len(target.observed):
                lengths = f"length {len(output)}, not {len(target.observed)}"
                self.checkup.misshapen.append(f"{name} ({lengths})")

    def _move(self, base: Run, names: Sequence[str], towards: list[Floats]) -> None:
        report, box = self.checkup, self.problem.box
        points = [
            np.where(np.array(box.names) == name, far, base.point)
            for name in names
            for far in towards
        ]
        runs = self._run([point for point in points if (point != base.point).any()])
        for name in names:
            axis = box.names.index(name)
            if own := [run for run in runs if run.point[axis] != base.point[axis]]:
                report.effects[name] = {
                    output: size
                    for output, size in self._moved(base, own).items()
                    if size > SCATTERS_THAT_MAKE_AN_EFFECT * report.scatter.get(output, 0)
                }

    def _moved(self, base: Run, runs: list[Run]) -> dict[str, float]:
        sizes = {
            name: max((self._distance(name, output, run) for run in runs), default=0.0)
            for name, output in base.outputs.items()
        }
        return {name: size for name, size in sizes.items() if size > 0}

    def _distance(self, name: str, before: Floats, run: Run) -> float:
        """Root mean square, in tolerances."""
        after = run.outputs.get(name, before)
        length = min(len(before), len(after))
        both = np.array([before[:length], after[:length]])
        both = both[:, np.isfinite(both).all(axis=0)]
        change = both[1] - both[0]
        if not change.any():
            return 0.0
        change = short_way_round(change, self.problem.periods.get(name))
        tolerance = self.problem.margins[name].around(np.abs(both).mean(axis=0))
        return float(np.sqrt(np.mean((change / np.where(tolerance > 0, tolerance, 1)) ** 2)))
