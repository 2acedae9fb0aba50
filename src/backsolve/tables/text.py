"""The text of a file, whatever its encoding, or of each sheet of a workbook."""

import csv
import io
import math
import re
from os import PathLike
from pathlib import Path
from typing import TypeAlias

from charset_normalizer import CharsetMatch, from_bytes

from backsolve import limits
from backsolve.errors import InputError

FilePath: TypeAlias = str | PathLike[str]

_WORKBOOK_SIGNATURES = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
# A table has too few letters to tell similar code pages apart.
_ENCODINGS = ["utf_8", "utf_16", "utf_16_le", "utf_16_be", "utf_32", "cp1252", "cp1251", "latin_1"]
_LINE_END = re.compile(r"\r\r?\n?")


def read_text(path: FilePath) -> str:
    """With ``\\n`` for line ends. Of a workbook, the first sheet that holds anything."""
    return next(iter(read_sheets(path).values()))


def read_sheets(path: FilePath) -> dict[str, str]:
    """Text by the name to use in messages: one entry, or one per sheet with tabs between cells."""
    content = _read_bytes(Path(path))
    if content.startswith(_WORKBOOK_SIGNATURES):
        sheets = _workbook(content, str(path))
    else:
        sheets = {str(path): _decode(content, str(path))}
    for name, text in sheets.items():
        limits.TABLE_LINES.check(text.count("\n"), name)
    filled = {name: text for name, text in sheets.items() if text.strip()}
    if not filled:
        raise InputError(f"{path}: the file is empty.")
    return filled


def _read_bytes(path: Path) -> bytes:
    try:
        size = path.stat().st_size
        limits.FILE_BYTES.check(size, str(path))
        with path.open("rb") as file:
            content = file.read(size or limits.FILE_BYTES.most + 1)  # a pipe states no size
    except FileNotFoundError:
        raise InputError(f"{path}: no such file.") from None
    except OSError as error:
        raise InputError(f"{path}: cannot be read ({error.strerror}).") from None
    limits.FILE_BYTES.check(len(content), str(path))
    return content


def _decode(content: bytes, name: str) -> str:
    # Tables are not prose, so no reading is too odd; and bytes are never valid UTF-8 by chance.
    readings = from_bytes(content, cp_isolation=_ENCODINGS, threshold=math.inf)
    best = min(readings, key=_oddness, default="\0")
    # Instruments pad a file to a whole block.
    if "\0" in (text := str(best).rstrip("\0\x1a")) or not readings:
        raise InputError(f"{name}: not text or a workbook. Export it as text, such as UTF-8 CSV.")
    return _LINE_END.sub("\n", text).strip("\ufeff")


def _oddness(reading: CharsetMatch) -> tuple[bool, bool, bool]:
    """Any bytes pass for UTF-16, but then they make no lines."""
    text = str(reading).rstrip("\0")
    return "\n" not in text and "\r" not in text, "\0" in text, reading.encoding != "utf_8"


def _workbook(content: bytes, name: str) -> dict[str, str]:
    from python_calamine import CalamineError, CalamineWorkbook

    try:
        book = CalamineWorkbook.from_filelike(io.BytesIO(content))
        sheets = {
            title: book.get_sheet_by_name(title, load_merged_cells=False).to_python(
                skip_empty_area=False
            )
            for title in book.sheet_names
        }
    except CalamineError as error:
        raise InputError(f"{name}: not a readable workbook ({error}). Save it again.") from None
    return {f'{name}, sheet "{title}"': _tab_separated(rows) for title, rows in sheets.items()}


def _tab_separated(rows: list[list]) -> str:
    text = io.StringIO()
    csv.writer(text, delimiter="\t", lineterminator="\n").writerows(
        [str(cell).removesuffix(".0") if isinstance(cell, float) else cell for cell in row]
        for row in rows
    )
    return text.getvalue()
