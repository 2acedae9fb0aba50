"""A line of stations and the readings made on it."""

from dataclasses import dataclass, field, replace
from typing import Any, Literal, Self, TypeAlias

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from backsolve.arrays import Flags, Floats, Integers
from backsolve.errors import InputError
from backsolve.imaging.geometry import REMOTE as REMOTE
from backsolve.imaging.geometry import geometric_factors
from backsolve.running.provenance import digest

Kind: TypeAlias = Literal["resistivity", "refraction"]
STATION_COLUMNS = {"resistivity": ["a", "b", "m", "n"], "refraction": ["shot", "geophone"]}


@dataclass(frozen=True)
class ErrorModel:
    """Where the errors came from, and a phrase such as "3% + 0.0005 ohm"."""

    source: Literal["user", "file", "reciprocals", "assumed"]
    description: str


@dataclass(frozen=True)
class Origin:
    """How to read a survey again.

    files: the SHA-256 of each, by name. options: those given to `read_survey`.
    content: the survey's `digest` as it was read, which shows whether it was changed since.
    """

    files: dict[str, str]
    options: dict[str, Any]
    content: str


@dataclass(frozen=True, eq=False)
class Survey:
    """stations: (stations, 2), horizontal x and elevation z in metres, in any order.

    readings: one row per reading of the file, in its order. `a b m n` or `shot geophone` are rows
    of `stations` (missing for a remote electrode); `value` and `error` are in ohm or seconds;
    `dropped` is "" or the reason.
    remotes: for "b" or "n", the known place of that remote electrode, as (x, z, offset from the
    line). Any other is infinitely far.
    polarity: -1 if the file's signs all oppose its layouts, as when A and B were exchanged.
    notes: what the user should know about how the file was understood.
    """

    kind: Kind
    stations: Floats
    readings: pd.DataFrame
    error_model: ErrorModel
    remotes: dict[str, tuple[float, float, float]] = field(default_factory=dict)
    name: str = "survey"
    format: str = ""
    notes: tuple[str, ...] = ()
    polarity: int = 1
    origin: Origin | None = None

    def __repr__(self) -> str:
        counts = f"{len(self.stations)} stations, {len(self.readings)} readings"
        return f'<{self.kind} survey "{self.name}": {counts}, {np.sum(~self.valid)} dropped>'

    def take(self, rows: ArrayLike | slice) -> Self:
        """A survey of these rows (positions or a mask), with all the stations."""
        index = rows if isinstance(rows, slice) else np.ravel(rows) if np.size(rows) else slice(0)
        try:
            chosen = np.arange(len(self.readings))[index]
        except IndexError as error:
            raise InputError(
                f"take: {error}. Give row numbers from 0, or True or False for each of the "
                f"{len(self.readings)} readings."
            ) from None
        return replace(self, readings=self.readings.iloc[chosen].reset_index(drop=True))

    @property
    def valid(self) -> Flags:
        """Which readings were not dropped."""
        return (self.readings["dropped"] == "").to_numpy(dtype=bool)

    @property
    def layout(self) -> Integers:
        """(readings, 4 or 2): the stations of each reading, `REMOTE` where it has none."""
        columns = STATION_COLUMNS[self.kind]
        return np.column_stack(
            [self.readings[name].to_numpy(dtype=np.int64, na_value=REMOTE) for name in columns]
        )

    @property
    def factors(self) -> Floats:
        """Flat-earth geometric factors: apparent resistivity is ``factors * value``."""
        return self.polarity * geometric_factors(self.stations, self.layout, self.remotes)

    def digest(self) -> str:
        """SHA-256 of all that an inversion uses."""
        numbers = self.readings[["value", "error"]].to_numpy(dtype=float)[self.valid]
        arrays = (self.stations, self.layout, self.valid, numbers)
        words = f"{self.kind} {self.remotes} {self.polarity} {self.error_model.source}"
        return digest(words, *(array.tobytes() for array in arrays))


def tabulate_readings(
    kind: Kind, layout: Integers, value: Floats, error: Floats, dropped: ArrayLike = ""
) -> pd.DataFrame:
    """`Survey.readings` from arrays."""
    stations = {
        name: pd.arrays.IntegerArray(rows.astype(np.int64), rows == REMOTE)
        for name, rows in zip(STATION_COLUMNS[kind], layout.T, strict=True)
    }
    return pd.DataFrame({**stations, "value": value, "error": error, "dropped": dropped})
