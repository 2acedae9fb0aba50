"""Turn the user's table into cases."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from os import PathLike
from typing import Any, TypeAlias

import numpy as np
import pandas as pd

from backsolve.calibration.case import Case, Target
from backsolve.calibration.problem import Problem
from backsolve.errors import InputError

CaseSource: TypeAlias = str | PathLike[str] | pd.DataFrame | Sequence[Mapping[str, Any]]


@dataclass(frozen=True)
class Cohort:
    """The cases in the order given, and the part that each column of their table plays."""

    cases: list[Case]
    target_columns: list[str]
    context_columns: list[str]
    other_columns: list[str]


def read_cohort(problem: Problem, source: CaseSource, *, need_targets: bool = True) -> Cohort:
    """Check the cases once. Training needs no targets."""
    id_column = problem.id or "case"
    if isinstance(source, str | PathLike):
        source = pd.read_csv(source, dtype={id_column: str})
    if isinstance(source, pd.DataFrame):
        source = _rows(problem, source, id_column)
    columns = list(dict.fromkeys(name for row in source for name in row))
    targets = [name for name in columns if name in problem.tolerances]
    if need_targets and not targets:
        raise InputError(f"no target column. Name one of {', '.join(problem.tolerances)}.")
    cases = [
        build_case(problem, str(row.get(id_column, number)), row)
        for number, row in enumerate(source, start=1)
    ]
    others = [name for name in columns if name not in (*targets, *problem.context, id_column)]
    return Cohort(cases, targets, list(problem.context), others)


def _rows(problem: Problem, table: pd.DataFrame, id_column: str) -> list[dict[Any, Any]]:
    if problem.time is None:
        return table.to_dict("records")
    arrays = {problem.time, *problem.series, *problem.tolerances}
    return [
        {name: rows[name].to_numpy() if name in arrays else rows[name].iloc[0] for name in rows}
        for _, rows in table.groupby(id_column, sort=False)
    ]


def build_case(problem: Problem, name: str, row: Mapping[str, Any]) -> Case:
    """A case from one row, in which a curve is an array."""
    inputs = {key: value for key, value in row.items() if key not in problem.tolerances}
    context = np.array([row.get(key) for key in problem.context], dtype=float)
    targets = {
        output: _target(problem, output, row)
        for output in problem.tolerances
        if not np.isnan(np.array(row.get(output), dtype=float)).all()
    }
    missing = [key for key, value in zip(problem.context, context, strict=True) if np.isnan(value)]
    lacking = f"no value for {', '.join(missing)}" if missing else "" if targets else "no target"
    return Case(name, inputs, context, targets, lacking)


def _target(problem: Problem, output: str, row: Mapping[str, Any]) -> Target:
    values = np.array(row[output], dtype=float)
    observed = ~np.isnan(values.ravel())
    measured = values.ravel()[observed]
    tolerance = problem.margins[output].around(measured)
    given = problem.noise.get(output, "estimate" if values.ndim else None)
    noise = tolerance
    if given not in (None, "estimate"):
        bars = np.array(row[given] if isinstance(given, str) else given, dtype=float)
        noise = np.broadcast_to(bars, observed.shape)[observed]
    return Target(
        measured,
        tolerance,
        noise,
        observed,
        is_curve=values.ndim > 0,
        estimate_noise=given == "estimate",
        period=problem.periods.get(output),
    )
