"""Numbers as people type them and as spreadsheets save them."""

import math
import re
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Self

MISSING = frozenset(
    {"", "na", "n/a", "n.a.", "#n/a", "#na", "<na>", "nan", "-nan", "nat", "null", "none", "nil"}
    | {"missing", "not measured", "unknown", "nd", "n.d.", "?", ".", "-", "--", "---", "\\n"}
    | {"\N{EN DASH}", "\N{EM DASH}"}
)

_PLAIN = re.compile(r"[-+]?(\d++[.,]?\d*+|[.,]\d++)([eE][-+]?\d++)?")
_COMMONEST = re.compile(r"-?\d{1,20}(?:\.\d*)?")
_GROUPED = re.compile(r"[-+]?[1-9]\d{0,2}([.,' ])\d{3}(\1\d{3})*((?!\1)[.,]\d*)?")
_EITHER = re.compile(r"[-+]?[1-9]\d{0,2}[.,]\d{3}")
_TYPOGRAPHY = str.maketrans("\u2212\u2013\u2019\xa0\u202f\u2009\uff0e", "--'   .")


@dataclass(frozen=True)
class NumberStyle:
    """What ``1,234`` and ``1.234`` mean in one table: a factor on 1.234, or None if unknown."""

    comma: int | None = None
    point: int | None = 1

    @classmethod
    def of(cls, cells: Iterable[str], separator: str) -> Self:
        """Judge by the numbers that can be read in one way only."""
        marks, doubtful, whole = set(), False, False
        for cell in cells:
            if _EITHER.fullmatch(cell):
                doubtful = True
            elif cell.isdigit():
                whole = True
            elif grouped := _GROUPED.fullmatch(cell):
                marks.add((grouped[3] or {",": ".", ".": ","}.get(grouped[1], " "))[0])
            elif _PLAIN.fullmatch(cell):
                marks.update({".", ","} & set(cell))
        if "," in marks:
            # Only where semicolons separate is a point likely to group thousands.
            return cls(None, None) if "." in marks else cls(1, 1000 if separator == ";" else None)
        if "." in marks:
            return cls(None if separator == ";" else 1000, 1)
        if separator == ";":
            return cls(1, None if doubtful and whole else 1)
        return cls()

    def parse(self, cell: str) -> float:
        """NaN if missing. The ValueError says what is wrong."""
        if self.point == 1 and _COMMONEST.fullmatch(cell):
            return float(cell)
        if not cell.isascii():
            cell = cell.translate(_TYPOGRAPHY)
        if _EITHER.fullmatch(cell):
            factor = self.comma if "," in cell else self.point
            decimal, whole = cell.replace(",", "."), re.sub("[.,]", "", cell)
            if factor is None:
                raise ValueError(
                    f"could be {decimal} or {whole}. Save the table with one decimal mark "
                    "and no thousands separators"
                )
            return float(decimal if factor == 1 else whole)
        if not _PLAIN.fullmatch(cell):
            if is_missing(cell):
                return math.nan
            if not (grouped := _GROUPED.fullmatch(cell)):
                raise ValueError("is not a number. Correct it, or leave it empty if not measured")
            cell = cell.replace(grouped[1], "")
        number = float(cell.replace(",", "."))
        if math.isinf(number):
            raise ValueError("is too large a number")
        return number


def is_missing(cell: str) -> bool:
    return cell.casefold() in MISSING


def is_number(cell: str) -> bool:
    cell = cell if cell.isascii() else cell.translate(_TYPOGRAPHY)
    return bool(_PLAIN.fullmatch(cell) or _GROUPED.fullmatch(cell))
