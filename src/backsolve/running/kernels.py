"""Numba's decorator, made safe for a read-only installation."""

from collections.abc import Callable
from functools import cache
from typing import Any

import numba

from backsolve.running.progress import say


def njit(**options: Any) -> Callable[[Callable[..., Any]], Any]:
    """As `numba.njit`, which with ``cache=True`` raises on import if no folder can be written.

    A cache holds pickles, so a shared temporary folder is no safe place to fall back on.
    """

    def decorate(function: Callable[..., Any]) -> Any:
        try:
            return numba.njit(**options)(function)
        except RuntimeError as error:
            if "no locator available" not in str(error):
                raise
        _say_once_that_nothing_is_cached()
        uncached: dict[str, Any] = options | {"cache": False}
        return numba.njit(**uncached)(function)

    return decorate


@cache
def _say_once_that_nothing_is_cached() -> None:
    say(
        "Neither Backsolve's folder nor your home folder can be written, so every run compiles "
        "afresh. Set NUMBA_CACHE_DIR to a folder of your own to compile only once."
    )
