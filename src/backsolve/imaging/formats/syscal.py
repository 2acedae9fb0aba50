"""Syscal readings, as exported by Prosys II and III."""

import re

from backsolve.imaging.formats.columns import header_score, read_columns
from backsolve.imaging.formats.lines import Lines
from backsolve.imaging.formats.recording import Recording
from backsolve.imaging.formats.units import split_unit
from backsolve.tables.table import find_header

_SIGNATURE = re.compile(r"\b(spa\.1|el-array|vmn|iab)\b", re.IGNORECASE)
_ARRAY_NAME = re.compile(r"^(\s*[^\s\d+-]\S*+)+")
_COORDINATES = [station + axis for axis in "xyz" for station in "abmn"]
_COLUMNS = {
    **{f"spa.{number}": (name, "") for number, name in enumerate(_COORDINATES, start=1)},
    **{name[::-1]: (name, "") for name in _COORDINATES},
    **{f"depth{station}": (f"{station}d", "") for station in "abmn"},
    **dict.fromkeys(("vp", "vmn"), ("u", "mv")),
    **dict.fromkeys(("in", "iab"), ("i", "ma")),
    **dict.fromkeys(("dev.", "dev.rho"), ("stack", "%")),
    "rho": ("rhoa", ""),
}


def recognises(lines: Lines) -> bool:
    return bool(
        _SIGNATURE.search(lines.opening) and find_header(lines.opening, header_score(_meaning))
    )


def read(lines: Lines) -> Recording:
    header = find_header(lines.opening, header_score(_meaning))
    if header and header.separator == " ":
        lines = Lines(_without_words(lines.text, header.line), lines.name)
    return read_columns(lines, _meaning, "Syscal Prosys", required="abmn")


def _without_words(text: str, header_line: int) -> str:
    """Where spaces separate, those within an array's name or a date would shift the columns."""
    header, *rows = text.split("\n")[header_line:]
    names = [name for name in header.split() if name.lower() != "el-array"]
    width = max(place for place, name in enumerate(names, start=1) if _meaning(name)[0])
    if any(name.lower() in ("date", "name") for name in names[:width]) or "(" in header:
        return text
    cells = [names, *(_ARRAY_NAME.sub("", row).split() for row in rows)]
    return "\n" * header_line + "\n".join(" ".join(row[:width]) for row in cells)


def _meaning(header: str) -> tuple[str, str]:
    name, unit = split_unit(header)
    quantity, usual = _COLUMNS.get(re.sub(r"[\s_]", "", name), ("", ""))
    return quantity, usual if quantity == "rhoa" else unit or usual
