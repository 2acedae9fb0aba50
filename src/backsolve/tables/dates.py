"""Dates in the usual orders."""

import re
from collections.abc import Sequence

import numpy as np
import pandas as pd

_YEAR_LAST = re.compile(r"\d{1,2}([./-])\d{1,2}\1\d{2,4}\b")
_YEAR = re.compile(r"\d{4}|\d{1,2}[ -][^\W\d]{3,}[ -]\d\d")


def parse_dates(cells: Sequence[str]) -> np.ndarray:
    """As datetime64, NaT where a cell is no date. ValueError if day and month could be swapped."""
    text = pd.Series(cells, dtype=object)
    year_last = _YEAR_LAST.match(cells[0])
    if not year_last:
        dated = text.where([bool(_YEAR.search(cell)) for cell in cells])
        return _parse(dated, "ISO8601" if cells[0][:4].isdigit() else "mixed")
    parts = text.str.extract(r"^(\d{1,2})[./-](\d{1,2})[./-]").astype(float)
    day_first, month_first = (parts > 12).any()
    if day_first and month_first:
        raise ValueError("mixes day/month with month/day. Write dates as 2024-01-31")
    if not (day_first or month_first or year_last[1] == ".") and (parts[0] != parts[1]).any():
        raise ValueError("could be day/month or month/day. Write dates as 2024-01-31")
    return _parse(text.where(parts[0].notna()), "mixed", day_first=not month_first)


def _parse(text: pd.Series, layout: str, *, day_first: bool = False) -> np.ndarray:
    dates = pd.to_datetime(text, format=layout, dayfirst=day_first, errors="coerce", utc=True)
    return dates.dt.tz_localize(None).to_numpy(dtype="datetime64[us]")
