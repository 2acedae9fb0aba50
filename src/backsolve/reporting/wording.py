"""Numbers and names as a reader wants to see them."""

import math
from collections.abc import Mapping
from typing import Any

from backsolve.running.progress import printable

MISSING = "\N{EN DASH}"


def number(value: float, digits: int = 3) -> str:
    """To a few significant digits, with an exponent only where it is shorter by far.

    >>> number(0.012345), number(12345.6), number(1.2e-9), number(float("nan")) == MISSING
    ('0.0123', '12300', '1.2e-9', True)
    """
    if not math.isfinite(value):
        return MISSING
    text = f"{value + 0.0:.{digits}g}"
    if "e" not in text:
        return text
    mantissa, exponent = text.split("e")
    return f"{float(text):.0f}" if 0 < int(exponent) < 6 else f"{mantissa}e{int(exponent)}"


def hundredths(value: float) -> str:
    """For a misfit, which is read against 1."""
    return f"{value:.2f}" if value < 100 else number(value)


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def rms_residual(summary: Mapping[str, Any]) -> str:
    """Of an inversion, with its unit."""
    return number(summary["rms_residual"], 2) + summary["rms_residual_unit"].replace("ms", " ms")


def with_unit(name: str, unit: str) -> str:
    return f"{name} ({unit})" if unit else name


def shortened(text: object, length: int) -> str:
    """One printable line. The middle goes, since names often differ only at their ends."""
    line = printable(" ".join(str(text).split()))
    if len(line) <= length:
        return line
    tail = length // 3
    return f"{line[: length - tail - 1]}\N{HORIZONTAL ELLIPSIS}{line[-tail:]}"


def listed(items: list[str], most: int = 6) -> str:
    """
    >>> listed(["a", "b", "c"]), listed(["a", "b", "c"], most=1)
    ('a, b and c', 'a and 2 more')
    """
    if len(items) > most:
        items = [*items[:most], f"{len(items) - most:,} more"]
    return " and ".join(filter(None, [", ".join(items[:-1]), *items[-1:]]))
