"""Turn the user's table into cases."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from difflib import get_close_matches
from itertools import compress
from typing import Any

import numpy as np

from backsolve import limits
from backsolve.arrays import Floats
from backsolve.calibration import long_table
from backsolve.calibration.case import NO_TARGET, Case, Target
from backsolve.calibration.case_columns import Inputs, Vocabulary
from backsolve.calibration.case_table import ABSENT, CaseTable, is_array, load_table
from backsolve.calibration.case_table import CaseSource as CaseSource
from backsolve.calibration.case_targets import read_targets
from backsolve.calibration.problem import Problem
from backsolve.errors import InputError

_MOST_LISTED = 12


@dataclass(frozen=True)
class Cohort:
    """The cases in the order given, and the part that each column of their table plays."""

    cases: list[Case]
    target_columns: list[str]
    context_columns: list[str]
    other_columns: list[str]


def read_cohort(problem: Problem, source: CaseSource, *, need_targets: bool = True) -> Cohort:
    """Check the cases once. Training needs no targets."""
    vocabulary = Vocabulary(problem)
    table = load_table(source, vocabulary)
    vocabulary.check_near_misses(list(table.columns), table.name)
    targets = [name for name in table.columns if name in problem.tolerances]
    if need_targets and not targets:
        raise InputError(
            f"{table.name}: no target column among {_listed(list(table.columns))}. "
            f"Name at least one like an output: {_listed(vocabulary.targets)}."
        )
    _require_columns(table, problem, vocabulary)
    if long_table.is_long(table, vocabulary):
        table = long_table.fold(table, problem, vocabulary)
    limits.CASES.check(table.size, table.name)
    others = [n for n in table.columns if n not in (*targets, *problem.context, vocabulary.id)]
    return Cohort(_cases(table, problem, vocabulary), targets, list(problem.context), others)


def _listed(names: list[str]) -> str:
    shown = ", ".join(f"{name!r:.40}" for name in names[:_MOST_LISTED])
    return shown + ", ..." * (len(names) > _MOST_LISTED)


def _require_columns(table: CaseTable, problem: Problem, vocabulary: Vocabulary) -> None:
    roles = {
        **dict.fromkeys(problem.context, "as context"),
        **dict.fromkeys(vocabulary.arrays, "as time or a series"),
        **{
            bars: f'for the noise of "{n}"'
            for n, bars in vocabulary.bars.items()
            if n in table.columns
        },
        **({problem.id: "to name the cases"} if problem.id and table.from_file else {}),
    }
    for name, role in roles.items():
        if name not in table.columns:
            spare = [column for column in table.columns if column not in vocabulary.names]
            guess = get_close_matches(name, spare, n=1, cutoff=0.5)
            fix = f'Is it "{guess[0]}"?' if guess else f"It has {_listed(list(table.columns))}."
            raise InputError(
                f'{table.name}: no column "{name}", which the problem needs {role}. {fix}'
            )


def _cases(table: CaseTable, problem: Problem, vocabulary: Vocabulary) -> list[Case]:
    names = _names(table, vocabulary)
    context = np.full((table.size, len(problem.context)), np.nan)
    inputs: dict[str, Sequence[Any]] = {}
    for column in table.columns:
        if column in problem.context:
            values = context[:, list(problem.context).index(column)] = table.numbers(column)
            inputs[column] = (
                values.tolist() if table.from_file else _as_given(table, column, values)
            )
        elif column in vocabulary.arrays:
            inputs[column] = [np.asarray(c) if is_array(c) else c for c in table.columns[column]]
        elif column not in problem.tolerances:
            inputs[column] = names if column == vocabulary.id else table.values(column)
    targets = {
        output: read_targets(table, problem, output, vocabulary.bars.get(output))
        for output in problem.tolerances
        if output in table.columns
    }
    cases = []
    for row, name in enumerate(names):
        known = Inputs(
            {key: cells[row] for key, cells in inputs.items() if cells[row] is not ABSENT}
        )
        own = {output: t for output, column in targets.items() if (t := column[row]) is not None}
        cases.append(Case(name, known, context[row], own, _lacking(problem, context[row], own)))
    return cases


def _lacking(problem: Problem, context: Floats, targets: Mapping[str, Target]) -> str:
    if missing := list(compress(problem.context, np.isnan(context))):
        return f"no value for {', '.join(missing)}"
    return "" if targets else NO_TARGET


def _as_given(table: CaseTable, column: str, values: Floats) -> list[Any]:
    """A count stays an integer."""
    cells = table.columns[column]
    return [c if isinstance(c, int) else v for c, v in zip(cells, values.tolist(), strict=True)]


def _names(table: CaseTable, vocabulary: Vocabulary) -> list[str]:
    if vocabulary.id not in table.columns:
        return [str(number) for number in range(1, table.size + 1)]
    rows: dict[str, int] = {}
    for row, label in enumerate(table.labels(vocabulary.id)):
        name = label or f"row {row + 1}"
        if rows.setdefault(name, row) != row:
            raise table.fault(
                row,
                vocabulary.id,
                f"{name!r:.60} also names {table.where(rows[name]).rpartition(', ')[2]}. Give each "
                "case its own name; if the rows are points of one curve, pass time= to Problem",
            )
    return list(rows)
