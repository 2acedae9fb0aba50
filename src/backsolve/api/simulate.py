"""Synthetic readings over an earth that the user describes."""

import re
from dataclasses import replace
from os import PathLike
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike

from backsolve.api.read import read_survey
from backsolve.arrays import Seed
from backsolve.errors import InputError
from backsolve.imaging.formats.writer import write_unified
from backsolve.imaging.grid import ground_through
from backsolve.imaging.survey import Survey
from backsolve.imaging.synthetic.earth import Earth
from backsolve.imaging.synthetic.earth_file import read_earth
from backsolve.imaging.synthetic.plan import plan_survey
from backsolve.imaging.synthetic.readings import blank_survey, fine_grid, measure, with_values
from backsolve.margin import Margin
from backsolve.tables.text import FilePath

USUAL_NOISE: dict[str, float | str] = {"resistivity": "3%", "refraction": 0.0005}


def simulate(
    earth: Earth | FilePath,
    *,
    array: str | None = None,
    stations: int | None = None,
    spacing: float | None = None,
    channels: int | None = None,
    shots: ArrayLike | None = None,
    like: Survey | FilePath | None = None,
    noise: float | str | None = None,
    out: FilePath | None = None,
    rng: Seed = 0,
) -> Survey:
    """The survey that would be measured over `earth`, an `Earth` or its TOML file.

    array: "dipole-dipole" (the default), "wenner", "schlumberger", "pole-dipole", "pole-pole",
    "gradient" or "refraction".
    stations, spacing: 48 electrodes or geophones from x = 0, 2 m apart, unless given.
    channels: how many stations are live at once; fewer than all makes a roll-along line.
    shots: their x; by default at every fourth geophone and the last.
    like: a survey or its file, whose stations and readings take the place of all the above.
    noise: one standard deviation, in ohm or seconds, or "3%", or "3% + 0.0005". It is 3% or 0.5 ms
    unless given. With 0 the values are exact, and carry those usual errors.
    out: a file to write, in the unified data format.
    """
    if out is not None:
        _protect_inputs(Path(out), earth, like)
    if isinstance(earth, str | PathLike):
        earth = read_earth(earth)
    if not isinstance(earth, Earth):
        raise InputError(f"earth: expected an Earth or the path of a TOML file, got {earth!r}.")
    if like is None:
        survey = plan_survey(
            earth,
            array="dipole-dipole" if array is None else array,
            stations=48 if stations is None else stations,
            spacing=2.0 if spacing is None else spacing,
            channels=channels,
            shots=shots,
        )
    elif any(option is not None for option in (array, stations, spacing, channels, shots)):
        raise InputError(
            "like: it sets the layout. Drop array, stations, spacing, channels, shots."
        )
    else:
        survey, earth = _borrow_layout(like, earth)

    silent = re.fullmatch(r"0\.?0*%?", str(noise)) is not None
    error = USUAL_NOISE[survey.kind] if noise is None or silent else noise
    Margin.parse(error, "noise")  # to refuse it before the work, not after
    earth.check_bodies()
    x_edges, depth_edges = earth.sharp_edges()
    grid = fine_grid(survey, earth.ground, x_edges=x_edges, depth_edges=depth_edges)
    exact = measure(survey, earth.sample, grid)
    deviates = np.random.default_rng(rng).standard_normal(len(exact)) * (not silent)
    survey = with_values(survey, exact, error, deviates)
    if out is not None:
        _write(survey, Path(out))
    return survey


def _borrow_layout(like: Survey | FilePath, earth: Earth) -> tuple[Survey, Earth]:
    """The survey's valid readings, and the earth under the survey's ground."""
    if earth.topography is not None:
        raise InputError("like: its stations set the ground. Drop the earth's topography.")
    survey = like if isinstance(like, Survey) else read_survey(like)
    blank = blank_survey(survey.kind, survey.stations, survey.layout[survey.valid])
    ground = ground_through(survey.stations)
    return replace(blank, remotes=survey.remotes), replace(earth, topography=ground)


def _protect_inputs(out: Path, *inputs: object) -> None:
    for given in inputs:
        if isinstance(given, str | PathLike) and Path(given).resolve() == out.resolve():
            raise InputError(f"out: {out} is also an input and would be lost. Choose another name.")


def _write(survey: Survey, out: Path) -> None:
    try:
        out.parent.mkdir(parents=True, exist_ok=True)
        write_unified(survey, out)
    except OSError as error:
        raise InputError(f"out: cannot write {out}: {error.strerror}.") from None
