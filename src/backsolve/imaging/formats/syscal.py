"""Syscal readings, as exported by Prosys II and III."""

import re

from backsolve.imaging.formats.columns import read_columns
from backsolve.imaging.formats.lines import Lines
from backsolve.imaging.formats.recording import Recording
from backsolve.imaging.formats.units import split_unit

_SIGNATURE = re.compile(r"\bspa\.1\b|\bel-array\b|\bvmn\b.*\biab\b", re.IGNORECASE)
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
    return bool(_SIGNATURE.search(lines.opening))


def read(lines: Lines) -> Recording:
    return read_columns(lines, _meaning, "Syscal Prosys")


def _meaning(header: str) -> tuple[str, str]:
    name, unit = split_unit(header)
    quantity, usual = _COLUMNS.get(name, ("", ""))
    return quantity, usual if quantity == "rhoa" else unit or usual
