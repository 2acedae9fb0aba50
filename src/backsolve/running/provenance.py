"""What is needed to tell later where a result came from."""

import hashlib
import platform
import sys
from datetime import UTC, datetime
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

import backsolve
from backsolve.arrays import Seed
from backsolve.errors import InputError

LIBRARIES = ("numpy", "scipy", "numba", "pandas")


def digest(*parts: str | bytes) -> str:
    """SHA-256 of a sequence, in which the divisions count."""
    total = hashlib.sha256()
    for part in parts:
        data = part.encode(errors="backslashreplace") if isinstance(part, str) else part
        total.update(b"%d:%b" % (len(data), data))
    return total.hexdigest()


def file_digest(path: str | PathLike[str]) -> str:
    """What ``sha256sum`` prints."""
    with Path(path).open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def seed_number(rng: Seed) -> int:
    """A whole number to record, which repeats the job when it is given as `rng`."""
    if isinstance(rng, int | np.integer) and rng >= 0:
        return int(rng)
    try:
        return int(np.random.default_rng(rng).integers(2**53))
    except (TypeError, ValueError):
        raise InputError(
            f"rng: got {rng!r}. Give a whole number of 0 or more, or a NumPy Generator."
        ) from None


def provenance(*, seed: int, sha256: str, file: str | PathLike[str] | None) -> dict[str, Any]:
    """Entries for a summary. `sha256` is the input's hash, and `file` its file if it had one."""
    loaded = {name: sys.modules[name].__version__ for name in LIBRARIES if name in sys.modules}
    return {
        "seed": seed,
        "input": {"file": None if file is None else Path(file).name, "sha256": sha256},
        "versions": {
            "backsolve": backsolve.__version__,
            "python": platform.python_version(),
            **loaded,
        },
        "created": datetime.now(UTC).isoformat(timespec="seconds"),
    }
