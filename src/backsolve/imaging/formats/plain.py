"""A plain table of readings or picks, with named columns and their units."""

import re

from backsolve.imaging.formats.columns import header_score, read_columns
from backsolve.imaging.formats.lines import Lines
from backsolve.imaging.formats.recording import Recording
from backsolve.imaging.formats.units import split_unit
from backsolve.tables.table import find_header

_STATIONS = {
    "a": ("a", "c1"),
    "b": ("b", "c2"),
    "m": ("m", "p1"),
    "n": ("n", "p2"),
    "s": ("s", "shot", "source", "src"),
    "g": ("g", "r", "geophone", "receiver", "rec"),
}
_AXES = {"x": ("x",), "y": ("y",), "z": ("z", "elevation", "elev")}
_MEASURED = {
    "r": ("r", "resistance", "resist"),
    "rhoa": ("rhoa", "rho", "apparentresistivity", "resistivity", "appres"),
    "u": ("u", "v", "voltage", "vmn", "umn"),
    "i": ("i", "current", "iab"),
    "k": ("k",),
    "t": ("t", "time", "traveltime", "pick"),
    "err": ("err", "error", "std", "uncertainty"),
}
_QUANTITIES = {
    **{name: station for station, names in _STATIONS.items() for name in names},
    **{
        spelling: station + axis
        for station, names in _STATIONS.items()
        for axis, words in _AXES.items()
        for name in names
        for word in words
        for spelling in (name + word, word + name)
    },
    **{name: quantity for quantity, names in _MEASURED.items() for name in names},
}
_UNIT_AS_SUFFIX = re.compile(r"(.+?)[_ ](ms|s|m|ft|mv|v|ma|a|ohm|ohm_?m|%)")


def recognises(lines: Lines) -> bool:
    return find_header(lines.opening, header_score(_meaning)) is not None


def read(lines: Lines) -> Recording:
    return read_columns(lines, _meaning, "table")


def _meaning(header: str) -> tuple[str, str]:
    name, unit = split_unit(header)
    if _letters(name) not in _QUANTITIES and (suffixed := _UNIT_AS_SUFFIX.fullmatch(name)):
        name, unit = suffixed[1], _letters(suffixed[2])
    quantity = _QUANTITIES.get(_letters(name), "")
    if quantity in _STATIONS and unit not in ("", "el"):
        return f"{quantity}x", unit
    if quantity in _STATIONS:
        unit = ""
    if quantity == "err" and unit.startswith("ohm"):
        return "err_r" if unit == "ohm" else "err_rhoa", unit
    # A shot's or geophone's own number says nothing that its position does not.
    return "" if quantity in ("s", "g") else quantity, unit


def _letters(name: str) -> str:
    return re.sub(r"[\s_.-]", "", name)
