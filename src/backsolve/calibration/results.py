"""What a fit gives back."""

from collections import Counter
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Literal, TypeAlias, get_args

import numpy as np
import pandas as pd

from backsolve.arrays import Flags, Floats
from backsolve.calibration.agents.base import Agent, Finding
from backsolve.calibration.case import Case
from backsolve.calibration.cases import Cohort
from backsolve.calibration.problem import SUFFIXES, Problem
from backsolve.calibration.run import Run

Status: TypeAlias = Literal["met", "closest", "budget", "failed", "incomplete"]
ON_A_BOUND = 1e-6


@dataclass(frozen=True, eq=False)
class CaseFit:
    """How one case ended. `runs` counts every call of the model, the `failures` among them."""

    case: Case
    status: Status
    runs: int = 0
    finding: Finding | None = None
    failures: tuple[Run, ...] = ()
    remark: str = ""

    @property
    def why_unfitted(self) -> str:
        """For a case without a finding."""
        return self.failures[-1].failure if self.failures else self.case.lacking or self.remark


def is_on_a_bound(points: Floats) -> Flags:
    return np.abs(points - 0.5) > 0.5 - ON_A_BOUND


@dataclass(eq=False, repr=False)
class Fits:
    """The fitted cases, in the order given, and the agent that has learned from them.

    After an interruption, `cases` holds only those of the cohort that had ended.
    """

    problem: Problem
    cohort: Cohort
    cases: list[CaseFit]
    agent: Agent
    settings: dict[str, Any]
    provenance: dict[str, Any] = field(default_factory=dict)

    def __repr__(self) -> str:
        summary = self.summary()
        counts = summary["statuses"] | {"unfinished": summary["unfinished"]}
        statuses = ", ".join(f"{count} {status}" for status, count in counts.items() if count)
        median = f", a median of {summary['median_runs']:g} per case" if summary["runs"] else ""
        return f"{self.problem.name}: {statuses}; {summary['runs']} runs{median}"

    @cached_property
    def table(self) -> pd.DataFrame:
        """One row per case. `note` says what to know before trusting the row."""
        columns = ["case", "status", "runs", "misfit", "worst_misfit"]
        free = self.problem.box.names
        held = [name for name in self.problem.parameters if name not in free]
        columns += [name + end for name in free for end in SUFFIXES]
        columns += [*(f"{name}_fit" for name in self.problem.tolerances), "note"]
        columns += [name + end for name in held for end in SUFFIXES]
        return pd.DataFrame([self._row(fit) for fit in self.cases], columns=columns)

    @cached_property
    def failures(self) -> pd.DataFrame:
        """One row per failed run: `case`, each free parameter, and the reason as `note`."""
        box = self.problem.box
        rows = [
            (fit.case.name, *box.values(run.point), run.failure)
            for fit in self.cases
            for run in fit.failures
        ]
        return pd.DataFrame(rows, columns=["case", *box.names, "note"])

    @cached_property
    def curves(self) -> pd.DataFrame:
        """A long table of the curves: `case`, the time, each measured curve and its `_fit`."""
        parts = [part for fit in self.cases if (part := self._curves(fit)) is not None]
        return pd.concat(parts, ignore_index=True) if parts else pd.DataFrame(columns=["case"])

    def summary(self) -> dict[str, Any]:
        counts = Counter(fit.status for fit in self.cases)
        runs = [fit.runs for fit in self.cases if fit.runs]
        return {
            "job": "fit",
            "problem": self.problem.name,
            "cases": len(self.cases),
            "unfinished": len(self.cohort.cases) - len(self.cases),
            "statuses": {status: counts[status] for status in get_args(Status)},
            "runs": sum(runs),
            "median_runs": float(np.median(runs)) if runs else None,
            "failed_runs": sum(len(fit.failures) for fit in self.cases),
            "columns": {
                "targets": self.cohort.target_columns,
                "context": self.cohort.context_columns,
                "neither": self.cohort.other_columns,
            },
            "settings": self.settings,
            **self.provenance,
        }

    def _row(self, fit: CaseFit) -> dict[str, Any]:
        row: dict[str, Any] = {"case": fit.case.name, "status": fit.status, "runs": fit.runs}
        if fit.finding is None:
            return row | {"note": fit.why_unfitted}
        best, box = fit.finding.best, self.problem.box
        misfits = fit.case.misfits(best.outputs)
        row |= {"misfit": np.sqrt(np.mean(misfits**2)), "worst_misfit": misfits.max()}
        points = best.point, fit.finding.low, fit.finding.high
        for end, point in zip(SUFFIXES, points, strict=True):
            row |= {name + end: value for name, value in box.named(point).items()}
        row |= {f"{name}_fit": out[0] for name, out in best.outputs.items() if len(out) == 1}
        return row | {"note": "; ".join(filter(None, [fit.remark, self._note(fit.finding)]))}

    def _note(self, finding: Finding) -> str:
        box = self.problem.box
        names = np.array(box.names)
        flags = {
            "not determined by these measurements": finding.undetermined,
            "on a bound": is_on_a_bound(finding.best.point),
        }
        notes = [f"{text}: {', '.join(names[flag])}" for text, flag in flags.items() if flag.any()]
        for rival in finding.rivals:
            values = zip(box.names, box.values(rival.point), strict=True)
            notes.append("another optimum: " + ", ".join(f"{n}={v:.4g}" for n, v in values))
        return "; ".join(notes)

    def _curves(self, fit: CaseFit) -> pd.DataFrame | None:
        curves = {name: target for name, target in fit.case.targets.items() if target.is_curve}
        if fit.finding is None or not curves:
            return None
        columns = {}
        if self.problem.time in fit.case.inputs:
            columns[self.problem.time] = pd.Series(fit.case.inputs[self.problem.time])
        for name, target in curves.items():
            columns[name] = pd.Series(target.measured, index=np.flatnonzero(target.observed))
            columns[f"{name}_fit"] = pd.Series(fit.finding.best.outputs[name])
        table = pd.DataFrame(columns)
        table.insert(0, "case", fit.case.name)
        return table
