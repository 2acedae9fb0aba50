"""Outputs and measurements as vectors of one fixed length, whatever the case measured."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Self

import numpy as np

from backsolve.arrays import Flags, Floats, Integers
from backsolve.calibration.case import Case, Target
from backsolve.calibration.problem import Problem
from backsolve.margin import Margin

PARTS = 4  # a curve is read as the means of this many stretches; a number fills only the first
TINY = 1e-100  # stands for a tolerance that is a share of zero


@dataclass(frozen=True, eq=False)
class Readout:
    """`PARTS` columns for each output, NaN where there is nothing to read."""

    margins: dict[str, Margin]
    periods: Floats  # per column; 0 if it does not wrap around

    @classmethod
    def of(cls, problem: Problem) -> Self:
        periods = [problem.periods.get(name, 0.0) for name in problem.margins]
        return cls(dict(problem.margins), np.repeat(periods, PARTS))

    def outputs(self, outputs: Mapping[str, Floats]) -> Floats:
        columns = np.full((len(self.margins), PARTS), np.nan)
        for row, name in zip(columns, self.margins, strict=True):
            values = outputs.get(name, np.empty(0))
            finite = np.isfinite(values)
            _fill(row, values[finite], finite)
        return columns.ravel()

    def measured(self, case: Case) -> Floats:
        return self._per_target(case, {name: t.measured for name, t in case.targets.items()})

    def tolerances(self, case: Case) -> Floats:
        return self._per_target(case, {name: t.tolerance for name, t in case.targets.items()})

    def misfits(self, case: Case, outputs: Mapping[str, Floats]) -> Floats:
        """Signed, in tolerances."""
        scaled = {
            name: t.difference(outputs[name]) / t.tolerance for name, t in case.targets.items()
        }
        return self._per_target(case, scaled)

    def tolerances_around(self, values: Floats, columns: Integers) -> Floats:
        """Had `values` (rows, columns) been measured."""
        margins = list(self.margins.values())
        sizes = [margins[c // PARTS].around(v) for c, v in zip(columns, values.T, strict=True)]
        return np.maximum(np.column_stack(sizes), TINY)

    def wrapped(self, differences: Floats, columns: Integers) -> Floats:
        """The short way round, in the periodic columns."""
        periods = self.periods[columns]
        return differences - periods * np.round(differences / np.where(periods, periods, np.inf))

    def columns_of(self, name: str, target: Target) -> Integers:
        """The column in which each measured point of a target is read."""
        return self.first_column(name) + _stretches(target.observed)

    def first_column(self, name: str) -> int:
        return PARTS * list(self.margins).index(name)

    def _per_target(self, case: Case, values: Mapping[str, Floats]) -> Floats:
        columns = np.full((len(self.margins), PARTS), np.nan)
        for row, name in zip(columns, self.margins, strict=True):
            if name in case.targets:
                _fill(row, values[name], case.targets[name].observed)
        return columns.ravel()


def _stretches(present: Flags) -> Integers:
    return np.flatnonzero(present) * PARTS // max(len(present), PARTS)


def _fill(row: Floats, values: Floats, present: Flags) -> None:
    if len(values) == len(present) == 1:
        row[0] = values[0]
        return
    stretches = _stretches(present)
    counts = np.bincount(stretches, minlength=PARTS)
    np.divide(np.bincount(stretches, values, PARTS), counts, out=row, where=counts > 0)
