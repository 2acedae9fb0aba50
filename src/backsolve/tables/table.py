"""One reader for every table with a header row: cases, instruments' exports, electrodes."""

import csv
import itertools
import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import TypeAlias

import numpy as np

from backsolve.arrays import Floats
from backsolve.errors import InputError
from backsolve.tables.numbers import NumberStyle, is_number

# How many of a row's cells are headers that the caller knows.
HeaderScore: TypeAlias = Callable[[list[str]], int]

_SEPARATORS = "\t;,|"
_SPACES = " "
_MOST_TITLE_LINES = 1000
_LINES_COMPARED = 20
_TOTAL = re.compile(r"((grand )?totals?|sum):?", re.IGNORECASE)
_UNIT_AFTER_SPACE = re.compile(r"(?<! ) ++(?=[(\[])")


@dataclass(frozen=True, eq=False)
class Table:
    """columns: text without its padding. lines: where each row stands in the file."""

    name: str
    headers: list[str]
    columns: list[tuple[str, ...]]
    lines: list[int]
    separator: str

    def where(self, row: int) -> str:
        return f"{self.name}, line {self.lines[row]}"

    def style(self, column: int) -> NumberStyle:
        """A column's own numbers decide its decimal mark if they can, else the whole table's."""
        if self._is_plain:
            return NumberStyle()
        own = NumberStyle.of(set(self.columns[column]), self.separator)
        return own if own.comma and own.point and self.separator != ";" else self._style

    @cached_property
    def _is_plain(self) -> bool:
        return self.separator != ";" and not any("," in "".join(cells) for cells in self.columns)

    @cached_property
    def _style(self) -> NumberStyle:
        return NumberStyle.of(set(itertools.chain(*self.columns)), self.separator)

    def numbers(self, column: int, *, missing: re.Pattern[str] | None = None) -> Floats:
        """NaN where a value is missing, in the usual spellings or in those of `missing`."""
        cells, style = self.columns[column], self.style(column)
        values = {}
        for cell in dict.fromkeys(cells):
            try:
                values[cell] = style.parse(cell)
            except ValueError as problem:
                if missing and missing.fullmatch(cell):
                    values[cell] = np.nan
                    continue
                where = f'{self.where(cells.index(cell))}, column "{self.headers[column]}"'
                raise InputError(f"{where}: {cell[:60]!r} {problem}.") from None
        return np.array([values[cell] for cell in cells], dtype=float)


@dataclass(frozen=True)
class Header:
    score: int
    line: int
    separator: str


def read_table(sheets: Mapping[str, str], score: HeaderScore) -> Table:
    """The table under the row that scores highest, in `read_sheets` of a file.

    If no row scores, the header is the first row as wide as those below it.
    """
    found = {name: find_header(text, score) for name, text in sheets.items()}
    headers = {name: header for name, header in found.items() if header}
    if not headers:
        name, text = next(iter(sheets.items()))
        return _table(name, text, find_header(text, len) or Header(0, 0, ","))
    best = max(header.score for header in headers.values())
    first, *rivals = (name for name, header in headers.items() if header.score == best)
    if rivals:
        raise InputError(f"{first} and {rivals[0]} both hold such a table. Save one by itself.")
    return _table(first, sheets[first], headers[first])


def find_header(text: str, score: HeaderScore) -> Header | None:
    """The row and separator that score best; among equals, those that suit the rows below."""
    lines = [f"{line}\n" for line in text.split("\n", _MOST_TITLE_LINES)[:_MOST_TITLE_LINES]]
    ranked, last = [], len(lines)
    for place, line in enumerate(lines):
        if place > last:
            break
        if not any(map(str.isalpha, line)):
            continue
        for separator in [mark for mark in _SEPARATORS + _SPACES if mark in line] or "\t":
            below = lines[place : place + _LINES_COMPARED]
            cells = next(_rows(below, separator), (0, []))[1]
            if points := score(cells):
                rows = [row for _, row in _rows(below, separator)][1:]
                alike = np.mean([len(row) == len(cells) for row in rows] or [False])
                numeric = bool(rows) and any(map(is_number, rows[0]))
                fits = alike > 0.5 or (separator != _SPACES and len(cells) > 1)
                rank = (fits, points, separator != _SPACES, numeric, alike > 0.5, -place)
                ranked.append((rank, Header(points, place, separator)))
                last = min(last, place + 2 * _LINES_COMPARED)
    return max(ranked, key=lambda pair: pair[0])[1] if ranked else None


def _rows(lines: list[str], separator: str, name: str = "") -> Iterator[tuple[int, list[str]]]:
    """Rows that hold something, with their line numbers. Faults are raised only given a `name`."""
    if separator == _SPACES:
        lines = [_UNIT_AFTER_SPACE.sub("", line.replace("\t", " ")).strip() for line in lines]
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=bool(name))
    line = 1
    try:
        for cells in reader:
            row = [cell.strip() for cell in cells]
            if any(row):
                yield line, row
            line = reader.line_num + 1
    except csv.Error as problem:
        if name:
            raise InputError(f"{name}, line {line}: check the quotes ({problem}).") from None


def _table(name: str, text: str, header: Header) -> Table:
    text = re.sub(rf'" +(?={re.escape(header.separator)}|$)', '"', text, flags=re.MULTILINE)
    lines = [f"{line}\n" for line in text.split("\n")]
    lines[: header.line] = ["\n"] * header.line
    (_, names), *body = list(_rows(lines, header.separator, name)) or [(0, [])]
    body = [(line, row) for line, row in body if row != names and not _is_comment(row)]
    if body and not "".join(body[0][1]).strip("-=:"):  # a rule, or "no unit" under each header
        del body[0]
    if not body:
        raise InputError(f"{name}: no rows under the header on line {header.line + 1}.")
    if _TOTAL.fullmatch(label := next(filter(None, body[-1][1]))):
        raise InputError(f'{name}, line {body[-1][0]}: "{label}" sums the other rows. Remove it.')
    width = len(names)
    _check_widths(body, width, header.separator, len(lines), name)
    columns = zip(*(row[:width] + [""] * (width - len(row)) for _, row in body), strict=True)
    kept = [pair for pair in zip(names, columns, strict=True) if pair[0] or any(pair[1])]
    if kept and not kept[-1][0] and header.separator == "," and all(map(_is_digits, kept[-1][1])):
        raise InputError(f"{name}: the last column has no header. Are there decimal commas?")
    return Table(
        name,
        [" ".join(title.lstrip("#").split()) or title for title, _ in kept],
        [cells for _, cells in kept],
        [line for line, _ in body],
        header.separator,
    )


def _check_widths(
    body: list[tuple[int, list[str]]], width: int, separator: str, last_line: int, name: str
) -> None:
    """A row may leave out its empty last cells, unless spaces separate or the file stops in it."""
    rows_are_full = len(body[0][1]) >= width
    for line, row in body:
        must_be_full = separator == _SPACES or (line == last_line and rows_are_full)
        if any(row[width:]) or (must_be_full and len(row) < width):
            advice = "Was it cut short?" if len(row) < width else "Are there decimal commas?"
            raise InputError(
                f"{name}, line {line}: {len(row)} cells under {width} headers. {advice}"
            )


def _is_digits(cell: str) -> bool:
    return not cell or cell.isdigit()


def _is_comment(row: list[str]) -> bool:
    alone = not any(row[1:]) and row[0].startswith(("#", "```"))
    return alone or (row[0].startswith("# ") and not any(map(is_number, row)))
