"""A table with several rows per case, folded into one row per case whose curves are arrays."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any
from unicodedata import normalize

import numpy as np

from backsolve.arrays import Integers
from backsolve.calibration.case_columns import Vocabulary
from backsolve.calibration.case_table import ABSENT, CaseTable, is_array, is_blank
from backsolve.calibration.problem import Problem
from backsolve.errors import InputError
from backsolve.tables.numbers import is_number


def is_long(table: CaseTable, vocabulary: Vocabulary) -> bool:
    curves = [table.columns.get(name, ()) for name in (*vocabulary.arrays, *vocabulary.targets)]
    return bool(vocabulary.arrays) and not any(is_array(cell) for cells in curves for cell in cells)


def fold(table: CaseTable, problem: Problem, vocabulary: Vocabulary) -> CaseTable:
    """Cases come in order of first appearance, and each one's rows in order of time."""
    times = table.times(problem.time) if problem.time else np.arange(table.size)
    named = _rows_by_case(table, vocabulary, times)
    groups = [rows[times[rows].argsort(kind="stable")] for rows in named.values()]
    measured = {name: table.numbers(name) for name in vocabulary.targets if name in table.columns}
    once = [name for name, values in measured.items() if _given_once(values, named)]
    if len(once) == len(measured):
        once = []

    columns: dict[str, Sequence[Any]] = {}
    for name in table.columns:
        if name == vocabulary.id:
            columns[name] = list(named)
        elif name in once or name in problem.context:
            columns[name] = _constants(table, name, groups)
        elif name in (*measured, *vocabulary.arrays, *vocabulary.bars.values()):
            values = times if name == problem.time else measured.get(name)
            values = _series(table, name) if values is None else values
            columns[name] = [values[rows] for rows in groups]
        else:
            columns[name] = _fold_other(table.values(name), groups)
    for output, bars in vocabulary.bars.items():
        if output in once and bars in columns:
            columns[bars] = _constants(table, bars, groups)
    return replace(
        table,
        columns=columns,
        size=len(groups),
        where=lambda case: f'{table.name}, case "{list(named)[case]}"',
        from_file=False,
    )


def _rows_by_case(
    table: CaseTable, vocabulary: Vocabulary, times: np.ndarray
) -> dict[str, Integers]:
    if vocabulary.id not in table.columns:
        _require_one_case(table, vocabulary, times)
        return {"1": np.arange(table.size)}
    rows: dict[str, list[int]] = {}
    name = ""
    for row, label in enumerate(table.labels(vocabulary.id)):
        name = label or name  # as under merged cells
        if not name:
            raise table.fault(row, vocabulary.id, "the first row needs its case's name")
        rows.setdefault(name, []).append(row)
    _refuse_slips(table, vocabulary, rows, times)
    return {name: np.array(own) for name, own in rows.items()}


def _refuse_slips(
    table: CaseTable, vocabulary: Vocabulary, rows: dict[str, list[int]], times: np.ndarray
) -> None:
    """Names that look alike and share no time are probably one case, typed in two ways."""
    first: dict[str, str] = {}
    for name, own in rows.items():
        other = first.setdefault(normalize("NFKC", name).casefold().rstrip("."), name)
        if other != name and not np.isin(times[own], times[rows[other]]).any():
            problem = f"{name!a:.60} may be the same case as {other!a:.60}"
            raise table.fault(own[0], vocabulary.id, f"{problem}. Spell them alike, or rename one")


def _require_one_case(table: CaseTable, vocabulary: Vocabulary, times: np.ndarray) -> None:
    """Time that starts again wherever some column changes is the mark of several cases."""
    restarts = times[1:] < times[:-1]
    for name in table.columns:
        if name not in vocabulary.names and restarts.any():
            labels = np.array(table.labels(name))
            changes = labels[1:] != labels[:-1]
            if changes[restarts].all() and changes.sum() <= 2 * restarts.sum() < table.size:
                raise InputError(
                    f'{table.name}: no column "case", yet time starts again where "{name}" '
                    f'changes. If that names the cases, pass id="{name}" to Problem.'
                )


def _given_once(values: np.ndarray, groups: dict[str, Integers]) -> bool:
    """A number beside the curves stands on a case's first row alone, or on all of them alike."""
    return all(
        np.isnan(values[rows[1:]]).all() or (values[rows] == values[rows[0]]).all()
        for rows in groups.values()
    )


def _constants(table: CaseTable, name: str, groups: list[Integers]) -> list[float]:
    values, constants = table.numbers(name), []
    for rows in groups:
        rows = rows[~np.isnan(values[rows])]
        if len(rows) and (other := values[rows] != values[rows[0]]).any():
            row = int(rows[other.argmax()])
            raise table.fault(
                row,
                name,
                f"{values[row]:g} here but {values[rows[0]]:g} elsewhere in the same case. "
                "Context is one number per case; list what varies under series",
            )
        constants.append(float(values[rows[0]]) if len(rows) else np.nan)
    return constants


def _series(table: CaseTable, name: str) -> np.ndarray:
    """Numbers, unless the column holds none."""
    cells = table.columns[name]
    if any(not isinstance(cell, str) or is_number(cell) for cell in cells) or not any(cells):
        return table.numbers(name)
    return np.array(table.values(name))


def _fold_other(cells: Sequence[Any], groups: list[Integers]) -> list[Any]:
    """One value per case; but arrays if it varies within any, so that no row is lost."""
    filled = [[cells[row] for row in rows if not is_blank(cells[row])] for rows in groups]
    if all(len(set(map(repr, own))) <= 1 for own in filled):
        return [own[0] if own else cells[rows[0]] for own, rows in zip(filled, groups, strict=True)]
    values = np.array([np.nan if cell is ABSENT else cell for cell in cells])
    return [values[rows] for rows in groups]
