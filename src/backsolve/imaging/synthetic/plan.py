"""A survey laid out as the user asks, with the request checked."""

from numbers import Integral, Real

import numpy as np
from numpy.typing import ArrayLike

from backsolve import limits
from backsolve.arrays import Floats, Integers
from backsolve.errors import InputError
from backsolve.imaging.survey import Survey
from backsolve.imaging.synthetic import layouts
from backsolve.imaging.synthetic.earth import Earth, finite_numbers
from backsolve.imaging.synthetic.readings import blank_survey

GEOPHONES_PER_SHOT = 4


def plan_survey(
    earth: Earth,
    *,
    array: str,
    stations: int,
    spacing: float,
    channels: int | None,
    shots: ArrayLike | None,
) -> Survey:
    """Stations on the earth's ground from x = 0, `spacing` apart horizontally."""
    known = [*layouts.ARRAYS, "refraction"]
    name = str(array).lower().replace("_", "-")
    if name not in known:
        raise InputError(f"array: unknown name {array!r}. Choose from {', '.join(known)}.")
    for what, count in (("stations", stations), ("channels", 2 if channels is None else channels)):
        if not isinstance(count, Integral) or count < 2:
            raise InputError(f"{what}: expected a whole number of at least 2, got {count!r}.")
    if not isinstance(spacing, Real) or not 1e-3 <= spacing <= 1e4:
        raise InputError(f"spacing: expected metres between 0.001 and 10,000, got {spacing!r}.")
    limits.STATIONS.check(stations, "simulate")
    x, channels = float(spacing) * np.arange(stations), min(channels or stations, stations)
    if name == "refraction":
        x, layout = _spread(x, shots, channels)
    elif shots is not None:
        raise InputError(f'shots: a {name} array has none. Drop them, or use array "refraction".')
    else:
        layout = _array(name, stations, channels)
    places = np.column_stack([x, earth.elevation(x)])
    return blank_survey("refraction" if name == "refraction" else "resistivity", places, layout)


def _spread(geophones: Floats, shots: ArrayLike | None, channels: int) -> tuple[Floats, Integers]:
    if shots is None:
        shots = np.append(geophones[::GEOPHONES_PER_SHOT], geophones[-1])
    places = np.unique(finite_numbers(shots, "shots"))
    if not len(places):
        raise InputError("shots: the list is empty. Give the x of at least one.")
    limits.READINGS.check(len(places) * channels, "simulate")
    x, layout = layouts.spread(geophones, places, channels)
    limits.STATIONS.check(len(x), "simulate")
    return x, layout


def _array(name: str, stations: int, channels: int) -> Integers:
    levels = layouts.array_levels(name, channels)
    if not len(levels):
        raise InputError(f"array: no {name} reading fits on {channels} electrodes. Use more.")
    limits.READINGS.check((stations - levels.max(axis=1)).sum(), "simulate")
    return layouts.roll_along(levels, stations)
