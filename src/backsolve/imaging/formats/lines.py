"""A cursor over the lines of a file of numbers, whose errors say where they arose."""

import math
import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from backsolve.arrays import Floats
from backsolve.errors import InputError
from backsolve.limits import Limit

_OPENING = 50_000  # characters in which a format shows itself
_SEPARATORS = str.maketrans(',;"', "   ")
_NUMBERS_ONLY = re.compile(r'^(?=.*\d)[-+\d.,;"eE \t]+$', re.MULTILINE)
_NUMBER_FIRST = re.compile(r"^[ \t]*\d.*", re.MULTILINE)
_SEPARATING_COMMA = re.compile(r"(?<!\d),|,(?!\d)|,[-+\deE]*,")
_SEMICOLON_COMMENT = re.compile(r"^[ \t]*;(?=[ \t]*[^\W\d])", re.MULTILINE)
_QUOTED_DECIMAL = re.compile(r'"([-+]?\d+),(\d+(?:[eE][-+]?\d+)?)"')


@dataclass(frozen=True)
class Line:
    """fields: what stands before any comment. comment: what follows a ``#``."""

    number: int
    text: str
    fields: list[str]
    comment: str

    @cached_property
    def values(self) -> list[float]:
        """The numbers that the line begins with."""
        values = []
        for field in self.fields:
            try:
                values.append(float(field))
            except ValueError:
                break
        return values

    @property
    def is_numbers(self) -> bool:
        return 0 < len(self.values) == len(self.fields)

    def says(self, words: str) -> bool:
        return words in " ".join(self.fields).lower()


class Lines:
    """Blank lines are skipped. Spaces, tabs, semicolons and commas all separate numbers."""

    def __init__(self, text: str, name: str) -> None:
        self.text = text
        self.name = name
        self.opening = text[:_OPENING]
        self.place = 0

    @cached_property
    def all(self) -> list[Line]:
        """With comment lines."""
        text = _QUOTED_DECIMAL.sub(r"\1.\2", self.text).replace("\N{MINUS SIGN}", "-")
        text = _SEMICOLON_COMMENT.sub("#", text)
        numbers = "\n".join(_NUMBERS_ONLY.findall(text) or _NUMBER_FIRST.findall(text))
        if "," in numbers and "." not in numbers and not _SEPARATING_COMMA.search(numbers):
            text = text.replace(",", ".")
        lines = []
        for number, line in enumerate(text.translate(_SEPARATORS).split("\n"), start=1):
            if line := line.strip():
                content, _, comment = line.partition("#")
                lines.append(Line(number, line, content.partition("{")[0].split(), comment))
        return lines

    @cached_property
    def filled(self) -> list[Line]:
        """Without comment lines."""
        return [line for line in self.all if line.fields]

    def peek(self, ahead: int = 0) -> Line | None:
        place = self.place + ahead
        return self.filled[place] if place < len(self.filled) else None

    def take(self, what: str) -> Line:
        line = self.peek()
        if line is None:
            raise self.error(self.all[-1], f"the file ends before {what}. Was it cut short?")
        self.place += 1
        return line

    def skip_titles(self) -> None:
        while (line := self.peek()) and not line.is_numbers:
            self.place += 1

    def skip_words(self) -> None:
        """Unlike `skip_titles`, this stops at a line that only begins with a number."""
        while (line := self.peek()) and not line.values:
            self.place += 1

    def numbers(self, what: str, count: int = 1) -> list[float]:
        """The first `count` numbers of the next line."""
        line = self.take(what)
        values = line.values[:count]
        if len(values) < count or not all(map(math.isfinite, values)):
            raise self.unexpected(line, what)
        return values

    def choice(self, what: str, allowed: Collection[int]) -> int:
        (value,) = self.numbers(what)
        if value not in allowed:
            raise self.unexpected(self.last, f"{what} ({' or '.join(map(str, allowed))})")
        return int(value)

    def count(self, things: str, limit: Limit) -> int:
        (value,) = self.numbers(f"the number of {things}")
        if value < 0 or not value.is_integer():
            raise self.unexpected(self.last, f"the number of {things}")
        limit.check(value, self.where(self.last))
        return int(value)

    def rows(self, count: int, things: str, *, least: int = 2) -> list[Line]:
        """The `count` rows that a header promised, each of at least `least` fields."""
        rows = self.filled[self.place : self.place + count]
        found = next((i for i, row in enumerate(rows) if len(row.fields) < least), len(rows))
        if found < count:
            stop = rows[found] if found < len(rows) else self.all[-1]
            raise self.error(
                stop, f"the header promises {count} {things}, found {found}. Was the file cut?"
            )
        self.place += count
        return rows

    def table(self, rows: list[Line], width: int | None = None) -> Floats:
        """(rows, width) of rows that must all be equally long."""
        width = width or int(np.bincount([len(row.fields) for row in rows] or [0]).argmax())
        for row in rows:
            if not len(row.values) == len(row.fields) == width:
                raise self.unexpected(row, f"{width} numbers")
        if rows and rows[-1] is self.all[-1]:
            self.require_whole([row.fields[-1] for row in rows])
        return np.array([row.values for row in rows]).reshape(len(rows), width)

    def require_whole(self, last_column: Sequence[str]) -> None:
        """Refuse a file that stops in a number shorter than every one above it."""
        *above, last = (len("".join(re.split("[.,]", cell)[1:])) for cell in last_column)
        stops = self.text[-1].isdigit() or self.text.endswith(".")
        if stops and len(above) >= 10 and last < min(above):
            number = self.text.count("\n") + 1
            raise InputError(
                f"{self.name}, line {number}: the file stops within a number. "
                "If it was not cut short, end it with a line break."
            )

    def require(self, good: np.ndarray, rows: list[Line], what: str) -> None:
        """Refuse the first row in which anything is not `good`."""
        if not good.all():
            raise self.unexpected(rows[int(np.argwhere(~good)[0, 0])], what)

    @property
    def last(self) -> Line:
        return self.filled[self.place - 1]

    def where(self, line: Line) -> str:
        return f"{self.name}, line {line.number}"

    def error(self, line: Line, problem: str) -> InputError:
        return InputError(f"{self.where(line)}: {problem}")

    def unexpected(self, line: Line, what: str) -> InputError:
        return self.error(line, f"expected {what}, got {' '.join(line.text.split())[:70]!r}.")
