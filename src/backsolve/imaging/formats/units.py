"""From the quantities and units that files hold to ohm, seconds and metres."""

import re
from collections.abc import Mapping
from unicodedata import normalize

import numpy as np

from backsolve.arrays import Floats, Integers
from backsolve.errors import InputError
from backsolve.imaging.geometry import Remotes, geometric_factors

FOOT = 0.3048
_LENGTHS: dict[str, float] = {"m": 1, "cm": 0.01, "mm": 0.001, "km": 1000, "ft": FOOT, "feet": FOOT}
_LENGTHS |= dict.fromkeys(("meter", "meters", "metre", "metres"), 1)
_TIMES = {"s": 1, "sec": 1, "ms": 1e-3, "msec": 1e-3, "us": 1e-6}
_UNITS: dict[str, Mapping[str, float]] = {
    "r": {"ohm": 1, "ohms": 1, "mohm": 1e-3, "kohm": 1e3, "va": 1},
    "rhoa": {"ohmm": 1, "ohmmeter": 1, "ohmmetre": 1, "ohmft": FOOT},
    "u": {"v": 1, "mv": 1e-3, "uv": 1e-6},
    "i": {"a": 1, "ma": 1e-3, "ua": 1e-6},
    "t": _TIMES,
    "err": {"%": 0.01, "fraction": 1, **_TIMES},
}


def split_unit(header: str) -> tuple[str, str]:
    """``I/mA``, ``I (mA)`` and ``I[mA]`` all give ``("i", "ma")``."""
    name, *rest = re.split(r"[/(\[]", normalize("NFKC", header).casefold(), maxsplit=1)
    unit = "".join(rest).replace("ω", "ohm").replace("μ", "u")
    return name.strip(), re.sub(r"[^a-z%]", "", unit)


def in_si(values: Floats, quantity: str, unit: str, where: str) -> Floats:
    """Without a unit, the values are taken to be in SI already. Other quantities are lengths."""
    known = _UNITS.get(quantity, _LENGTHS)
    if unit and unit not in known:
        raise InputError(f'{where}: "{quantity}" is in "{unit}". Use one of {", ".join(known)}.')
    return values * known.get(unit, 1)


def resistances(
    columns: Mapping[str, Floats],
    points: Floats,
    layout: Integers,
    where: str,
    remotes: Remotes | None = None,
) -> Floats:
    """From `r`, else `u` and `i`, else `rhoa` with the file's `k` or the flat-earth factor."""
    with np.errstate(all="ignore"):
        if "r" in columns:
            return columns["r"]
        if "u" in columns and "i" in columns:
            return columns["u"] / columns["i"]
        if "rhoa" in columns:
            factors = geometric_factors(points, layout, remotes)
            if "k" in columns:
                factors = np.copysign(columns["k"], factors)
            return columns["rhoa"] / factors
    raise InputError(
        f"{where}: no measurements. Expected resistance, voltage and current, or apparent "
        "resistivity."
    )
