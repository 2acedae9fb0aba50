"""CSV files that are safe to open in a spreadsheet."""

import re
from typing import Any

import pandas as pd

from backsolve.tables.text import FilePath

_FORMULA = re.compile(r"\s*[=+\-@]|[\t\r]")
_SIGNED_NUMBER = re.compile(r"[+-](\d+\.?\d*|\.\d+)([eE][+-]?\d+)?")


def write_csv(table: pd.DataFrame, path: FilePath, *, float_format: str | None = None) -> None:
    """Write UTF-8 without the index.

    Text that a spreadsheet would run as a formula gets a leading apostrophe.
    """
    safe = table.rename(columns=_as_text)
    for place, dtype in enumerate(safe.dtypes):
        if not pd.api.types.is_numeric_dtype(dtype):
            safe.isetitem(place, safe.iloc[:, place].map(_as_text))
    # With CRLF line ends, a cell that holds either character is quoted.
    safe.to_csv(path, index=False, float_format=float_format, lineterminator="\r\n")


def _as_text(cell: Any) -> Any:
    if isinstance(cell, str) and _FORMULA.match(cell) and not _SIGNED_NUMBER.fullmatch(cell):
        return f"'{cell}"
    return cell
