"""Where one output is found among the files that a command wrote."""

import csv
import json
import math
import re
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from backsolve.calibration.simulators.base import BadOutput, resampled

STDOUT = "stdout.log"
FORTRAN_EXPONENT = re.compile(r"(?<=[\d.])[dD](?=[-+]?\d)|(?<=\d)(?=[-+]\d{3}$)")


@dataclass(frozen=True)
class OutputFile:
    """Give one of `key` (JSON), `column` (CSV) and `pattern` (any text).

    index: take one value of the column or of the matches, as Python counts.
    time: the column or key of the times, to interpolate a curve to the case's own.
    """

    file: str
    key: str | None = None
    column: str | None = None
    pattern: str | None = None
    index: int | None = None
    time: str | None = None

    def read(self, texts: "Texts", times: Any) -> Any:
        text = texts[self.file]
        if self.pattern is not None:
            values = [_number(found) for found in re.findall(self.pattern, text, re.MULTILINE)]
            if not values:
                raise BadOutput(f"nothing in {self.file} matches {self.pattern}")
        else:
            pick = self._from_json if self.column is None else self._from_csv
            values = pick(text, self.column or self.key or "")
            if self.time is not None:
                return resampled(pick(text, self.time), values, times)
        try:
            return values if self.index is None else values[self.index]
        except (IndexError, KeyError, TypeError):
            raise BadOutput(f"{self.file} has no value at index {self.index}") from None

    def _from_json(self, text: str, key: str) -> Any:
        try:
            # C prints these in lower case.
            found = json.loads(re.sub(r"(?<=[\s:,\[])-?(nan|inf)\b", "NaN", text))
        except ValueError as error:
            raise BadOutput(f"{self.file} is not JSON: {error}") from None
        for part in [key] if isinstance(found, Mapping) and key in found else key.split("."):
            if not isinstance(found, Mapping) or part not in found:
                has = ", ".join(found) if isinstance(found, Mapping) else "no keys there"
                raise BadOutput(f'{self.file} has no key "{key}". It has {has}')
            found = found[part]
        return found

    def _from_csv(self, text: str, column: str) -> list[float]:
        rows = [row for row in csv.reader(text.splitlines(), skipinitialspace=True) if row]
        header = [name.strip() for name in rows[0]] if rows else []
        if column not in header:
            raise BadOutput(f'{self.file} has no column "{column}". It has {", ".join(header)}')
        place = header.index(column)
        return [_number(row[place]) if place < len(row) else math.nan for row in rows[1:]]


class Texts(dict[str, str]):
    """The files of one run's folder, each read once."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder

    def __missing__(self, file: str) -> str:
        try:
            self[file] = (self.folder / file).read_text(encoding="utf-8-sig", errors="replace")
        except FileNotFoundError:
            raise BadOutput(f"the command wrote no {file}") from None
        return self[file]


def _number(text: str) -> float:
    """NaN for anything else, such as the stars with which Fortran marks an overflow."""
    try:
        return float(FORTRAN_EXPONENT.sub("e", text.strip()))
    except ValueError:
        return math.nan
