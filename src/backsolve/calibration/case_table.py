"""Cases from a file, a DataFrame or dicts, as named columns of cells."""

import datetime
import math
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from os import PathLike
from typing import Any, TypeAlias

import numpy as np
import pandas as pd

from backsolve.arrays import Floats
from backsolve.calibration.case_columns import Vocabulary
from backsolve.errors import InputError
from backsolve.tables.dates import parse_dates
from backsolve.tables.numbers import NumberStyle, is_missing, is_number
from backsolve.tables.table import read_table
from backsolve.tables.text import read_sheets

CaseSource: TypeAlias = str | PathLike[str] | pd.DataFrame | Sequence[Mapping[str, Any]]

# A key that one dict lacks and others have.
ABSENT = object()
_CODE = re.compile(r"0\d+|\d{16,}")
_WHOLE = re.compile(r"[-+]?\d+")
_TRUTH = {"true": True, "false": False}
_PLACEHOLDERS = (-999, -9999, -99999)


@dataclass(frozen=True, eq=False)
class CaseTable:
    """where: names a row in messages. style: how a column's numbers are written."""

    name: str
    columns: dict[str, Sequence[Any]]
    size: int
    where: Callable[[int], str]
    style: Callable[[str], NumberStyle]
    from_file: bool = False

    def fault(self, row: int, column: str, problem: str) -> InputError:
        return InputError(f'{self.where(row)}, column "{column}": {problem}.')

    def labels(self, column: str) -> list[str]:
        """As text; "" where there is none."""
        return [_label(cell) for cell in self.columns[column]]

    def numbers(self, column: str) -> Floats:
        """NaN where a value is missing."""
        style = self.style(column)
        cells = self.columns[column]
        values = np.array(
            [self._number(cell, style, row, column) for row, cell in enumerate(cells)]
        )
        held = np.isin(values, _PLACEHOLDERS)
        if held.any() and not (values[~held] < -100).any():
            row = int(held.argmax())
            problem = f"{values[row]:g} looks like a mark for a missing value. Leave it empty"
            raise self.fault(row, column, problem)
        return values

    def arrays(self, column: str) -> list[Floats]:
        """Of a column in which a cell may be a whole curve."""
        style, arrays = self.style(column), []
        for row, cell in enumerate(self.columns[column]):
            values = np.asarray(cell, dtype=None if isinstance(cell, np.ndarray) else object)
            if np.ma.is_masked(cell):
                values = cell.astype(float).filled(np.nan)
            if values.dtype.kind not in "fiu" or np.isinf(values).any():
                flat = [self._number(item, style, row, column) for item in values.ravel()]
                values = np.reshape(flat, values.shape)
            arrays.append(values.astype(float))
        return arrays

    def _number(self, cell: Any, style: NumberStyle, row: int, column: str) -> float:
        try:
            if isinstance(cell, str):
                return style.parse(cell.strip())
            number = math.nan if is_blank(cell) else float(cell)
        except (ValueError, TypeError, OverflowError) as problem:
            reason = problem if isinstance(cell, str) else "is not a number"
            raise self.fault(row, column, f"{cell!r:.60} {reason}") from None
        if math.isinf(number):
            raise self.fault(row, column, f"{number} is not a finite number")
        return number

    def times(self, column: str) -> np.ndarray:
        """Numbers, or dates as datetime64."""
        cells = self.columns[column]
        if isinstance(cells[0], datetime.timedelta | np.timedelta64):
            times = pd.to_timedelta(list(cells)).to_numpy()
        elif isinstance(cells[0], datetime.date | np.datetime64) or (
            isinstance(cells[0], str) and not (is_number(cells[0]) or is_missing(cells[0]))
        ):
            try:
                times = parse_dates([str(cell) for cell in cells])
            except ValueError as problem:
                raise self.fault(0, column, f"{cells[0]!r:.60} {problem}") from None
        else:
            times = self.numbers(column)
        if pd.isna(times).any():
            row = int(pd.isna(times).argmax())
            raise self.fault(row, column, f"expected a number or a date, got {cells[row]!r:.60}")
        return times

    def values(self, column: str) -> Sequence[Any]:
        """Of a column that only the model understands. A file's text is typed; Python's is not."""
        cells = self.columns[column]
        if not self.from_file:
            return cells
        filled = {cell for cell in cells if not is_missing(cell)}
        if filled and all(cell.lower() in _TRUTH for cell in filled):
            return [_TRUTH.get(cell.lower(), math.nan) for cell in cells]
        numeric = set(filter(is_number, filled))
        if 2 * len(numeric) < len(filled) or any(map(_CODE.fullmatch, filled)):
            return cells
        style, whole = self.style(column), all(map(_WHOLE.fullmatch, numeric))
        words = filled - numeric

        def typed(row: int, cell: str) -> Any:
            if cell in words:
                return cell
            if whole and cell in numeric:
                return int(cell)
            return self._number(cell, style, row, column)

        return [typed(row, cell) for row, cell in enumerate(cells)]


def is_array(cell: Any) -> bool:
    return (
        isinstance(cell, list | tuple | range | pd.Series | pd.Index)
        or getattr(cell, "ndim", 0) > 0
    )


def is_blank(cell: Any) -> bool:
    if isinstance(cell, str):
        return not cell.strip()
    return cell is ABSENT or (pd.api.types.is_scalar(cell) and bool(pd.isna(cell)))


def _label(cell: Any) -> str:
    if is_blank(cell):
        return ""
    return str(cell).removesuffix(".0") if isinstance(cell, float) else str(cell).strip()


def load_table(source: CaseSource, vocabulary: Vocabulary) -> CaseTable:
    """With its columns under the problem's names."""
    if isinstance(source, str | PathLike):
        table = read_table(read_sheets(source), vocabulary.score)
        headers = [header or f"column {n}" for n, header in enumerate(table.headers, start=1)]
        names = vocabulary.match(headers, table.name)
        return CaseTable(
            table.name,
            dict(zip(names, table.columns, strict=True)),
            len(table.lines),
            table.where,
            lambda column: table.style(names.index(column)),
            from_file=True,
        )
    headers, cells = _from_python(source, vocabulary)
    if not cells or not cells[0]:
        raise InputError("cases: there are none. Give at least one row.")
    columns: dict[str, Sequence[Any]] = dict(
        zip(vocabulary.match(headers, "cases"), cells, strict=True)
    )
    return CaseTable(
        "cases",
        columns,
        len(cells[0]),
        lambda row: f"cases, row {row + 1}",
        lambda column: NumberStyle.of((c for c in columns[column] if isinstance(c, str)), ","),
    )


def _from_python(source: Any, vocabulary: Vocabulary) -> tuple[list[str], list[list[Any]]]:
    if isinstance(source, pd.DataFrame):
        named = [name for name in source.index.names if name and name not in source.columns]
        frame = source.reset_index(named) if named else source
        return [str(name) for name in frame], [cells.tolist() for _, cells in frame.items()]
    rows: list[Any] = list(source) if isinstance(source, Iterable) else [None]
    if isinstance(source, Mapping) or not all(isinstance(row, Mapping) for row in rows):
        raise InputError(
            f"cases: expected a path, a DataFrame or a list of dicts, got {source!r:.60}. "
            "For one case, write [{...}]; for a dict of columns, DataFrame({...})."
        )
    keys = list(dict.fromkeys(key for row in rows for key in row)) or [vocabulary.id]
    return [str(key) for key in keys], [[row.get(key, ABSENT) for row in rows] for key in keys]
