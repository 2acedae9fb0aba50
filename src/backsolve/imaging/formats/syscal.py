"""Syscal readings, as exported by Prosys II and III."""

import re

from backsolve.imaging.formats.columns import header_score, read_columns
from backsolve.imaging.formats.lines import Lines
from backsolve.imaging.formats.recording import Recording
from backsolve.imaging.formats.units import split_unit
from backsolve.tables.table import find_header

_SIGNATURE = re.compile(r"\b(spa\.1|el-array|vmn|iab)\b", re.IGNORECASE)
_COORDINATES = [station + axis for axis in "xyz" for station in "abmn"]
_COLUMNS = {
    **{f"spa.{number}": (name, "") for number, name in enumerate(_COORDINATES, start=1)},
    **{name[::-1]: (name, "") for name in _COORDINATES},
    **{f"depth {station}": (f"{station}d", "") for station in "abmn"},
    **dict.fromkeys(("vp", "vmn"), ("u", "mv")),
    **dict.fromkeys(("in", "iab"), ("i", "ma")),
    **dict.fromkeys(("dev.", "dev. rho"), ("stack", "%")),
    "rho": ("rhoa", ""),
}


def recognises(lines: Lines) -> bool:
    return bool(
        _SIGNATURE.search(lines.opening) and find_header(lines.opening, header_score(_meaning))
    )


def read(lines: Lines) -> Recording:
    return read_columns(lines, _meaning, "Syscal Prosys", required="abmn")


def _meaning(header: str) -> tuple[str, str]:
    name, unit = split_unit(header)
    quantity, usual = _COLUMNS.get(name, ("", ""))
    return quantity, usual if quantity == "rhoa" else unit or usual
