"""ABEM Terrameter LS text exports, from the instrument or from its Toolbox."""

import re

from backsolve.errors import InputError
from backsolve.imaging.formats.columns import read_columns
from backsolve.imaging.formats.lines import Lines
from backsolve.imaging.formats.recording import Recording

_HEADER = re.compile(r"\bA\(x\)", re.IGNORECASE)
_END_OF_TABLE = re.compile(r"^[^\w\n-]*(-{5}|measurement log)", re.IGNORECASE | re.MULTILINE)
_COLUMNS = {
    **{f"{station}({axis})": (station + axis, "") for station in "abmn" for axis in "xyz"},
    **dict.fromkeys(("u(v)", "voltage(v)"), ("u", "v")),
    **dict.fromkeys(("rho-a(ohm-m)", "rho-a(om)", "app.r(ohmm)"), ("rhoa", "")),
    **dict.fromkeys(("r(ohm)", "r(o)"), ("r", "")),
    "i(ma)": ("i", "ma"),
    "var(%)": ("stack", "%"),
}


def recognises(lines: Lines) -> bool:
    return bool(_HEADER.search(lines.opening))


def read(lines: Lines) -> Recording:
    header = _HEADER.search(lines.text)
    log = _END_OF_TABLE.search(lines.text, header.end() if header else 0)
    if log and _HEADER.search(lines.text, log.end()):
        raise InputError(
            f"{lines.name}: a second table of readings follows. Export each task alone."
        )
    table = Lines(lines.text[: log.start()] if log else lines.text, lines.name)
    return read_columns(table, _meaning, "ABEM Terrameter LS")


def _meaning(header: str) -> tuple[str, str]:
    return _COLUMNS.get(header.lower().replace(" ", ""), ("", ""))
