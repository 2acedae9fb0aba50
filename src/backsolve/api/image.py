"""Image the ground under one line."""

from collections.abc import Iterator
from concurrent.futures import Executor
from contextlib import contextmanager
from dataclasses import dataclass
from math import inf
from numbers import Real
from pathlib import Path
from typing import Any

import numpy as np

from backsolve.api.displays import show_in_notebooks
from backsolve.api.read import Files, read_lines
from backsolve.arrays import Seed
from backsolve.errors import InputError
from backsolve.imaging.inspection import SURFACE_ASSUMED
from backsolve.imaging.local.solver import invert_locally
from backsolve.imaging.local.start import Limits, Start, log_limits
from backsolve.imaging.section import Section
from backsolve.imaging.survey import Survey
from backsolve.reporting import SECTION_FILES, write_section
from backsolve.running.folder import Claim
from backsolve.running.pool import Placement, check_count
from backsolve.running.progress import Progress
from backsolve.running.provenance import digest, provenance, seed_number
from backsolve.tables.text import FilePath

METHODS = ("search", "local", "perturb")
FEWEST_READINGS = 4

show_in_notebooks(Section)


def invert(
    survey: Survey | Files,
    *,
    method: str = "search",
    budget: int | None = None,
    start: Start = None,
    limits: Limits = None,
    depth_to: float | None = None,
    workers: int = 1,
    executor: Executor | None = None,
    scheduler: str | None = None,
    out: FilePath | None = None,
    rng: Seed = 0,
) -> Section:
    """Image the ground under a line. Values are in ohm m, or in m/s for picks.

    survey: a Survey, or the file or files of one line.
    method: ``"local"`` gives the smoothest earth that fits. ``"search"`` goes on from it to look
        for sharper ones, and ``"perturb"`` does so by the published method.
    budget: the most forward solves of the search. ``"local"`` makes no search.
    start: a value, or a function of x and elevation such as an earlier section's `sample`.
    limits: the least and greatest value of any cell. Either may be None.
    depth_to: a value, such as bedrock's, whose depth is drawn and exported.
    workers, executor, scheduler: search in local processes, in any Executor, or on Dask.
    out: a folder for the report and the exports. One with another survey's results is refused.
    """
    placement = Placement(workers=workers, executor=executor, scheduler=scheduler)
    recipe = Recipe(method, budget, start, limits, depth_to, seed_number(rng))
    return invert_line(_one_line(survey), recipe, placement, out)


@dataclass(frozen=True)
class Recipe:
    """All that decides a section, apart from its survey. As for `invert`."""

    method: str = "search"
    budget: int | None = None
    start: Start = None
    limits: Limits = None
    depth_to: float | None = None
    seed: int = 0

    def __post_init__(self) -> None:
        if self.method not in METHODS:
            raise InputError(f"method: got {self.method!r}. Give one of {', '.join(METHODS)}.")
        if self.budget is not None:
            check_count("budget", self.budget)
        log_limits(self.limits)
        values = {"start": None if callable(self.start) else self.start, "depth_to": self.depth_to}
        for name, value in values.items():
            if value is not None and not (isinstance(value, Real) and 0 < value < inf):
                raise InputError(f"{name}: got {value!r}. Give a positive value in ohm m or m/s.")

    def image(self, survey: Survey, placement: Placement, *, show: bool) -> Section:
        with Progress(f"Inverting {survey.name}", None, show=show):
            inversion = invert_locally(survey, start=self.start, limits=self.limits)
        if self.method == "local":
            section = Section(inversion, inversion.model)
        else:
            from backsolve.imaging.search.job import search

            section = search(
                inversion,
                method=self.method,
                budget=self.budget,
                placement=placement,
                seed=self.seed,
                show=show,
            )
        section.settings |= {
            **vars(self),
            "budget": section.history.budget if section.history else None,
            "start": "a function" if callable(self.start) else self.start,
            "error": None,
            **(survey.origin.options if survey.origin else {}),
            **placement.settings(),
        }
        return section


def invert_line(
    survey: Survey, recipe: Recipe, placement: Placement, out: FilePath | None
) -> Section:
    require_readings(survey)
    if out is None:
        return recipe.image(survey, placement, show=True)
    with claim_folder(out, survey) as folder:
        section = recipe.image(survey, placement, show=True)
        write_section(section, folder, summarise(section, survey))
        return section


def require_readings(survey: Survey) -> None:
    """Users may take rows of a survey, and edit them, after it was read."""
    value, error = survey.readings[["value", "error"]].to_numpy(dtype=float).T
    faulty = survey.valid & ~(np.isfinite(value) & (value != 0) & np.isfinite(error) & (error > 0))
    if faulty.any():
        row = faulty.argmax()
        raise InputError(
            f"{survey.name}: reading {row + 1} is {value[row]:g} with an error of {error[row]:g}. "
            "Give a value and a positive error, or a reason in its column `dropped`."
        )
    if survey.valid.sum() < FEWEST_READINGS:
        raise InputError(
            f"{survey.name}: {survey.valid.sum()} usable readings, "
            f"but a section needs at least {FEWEST_READINGS}."
        )


@contextmanager
def claim_folder(out: FilePath, survey: Survey) -> Iterator[Path]:
    """A folder belongs to what was measured, so it may be inverted again with other settings."""
    written = {Path(out, name).expanduser().resolve() for name in SECTION_FILES}
    for file in survey.origin.files if survey.origin else ():
        if Path(file).resolve() in written:
            raise InputError(f"{file} is an input and would be overwritten. Choose another folder.")
    sizes = np.nan_to_num(survey.readings["value"].to_numpy(dtype=np.float32))
    readings = digest(survey.kind, np.abs(sizes).tobytes())
    with Claim(out, "invert", {"readings": readings}, writes=SECTION_FILES) as claim:
        try:
            yield claim.folder
        finally:
            if not any((claim.folder / name).exists() for name in SECTION_FILES):
                claim.disown()


def summarise(section: Section, survey: Survey) -> dict[str, Any]:
    """The section's summary, and where it came from. `survey` is as it was given."""
    content, origin = survey.digest(), survey.origin
    files = dict(origin.files) if origin and origin.content == content else {}
    first = next(iter(files), "")
    sha256 = files.pop(first, content)
    record = provenance(seed=section.settings["seed"], sha256=sha256, file=first or None)
    record["input"] |= {"other_files": files, "survey_sha256": content}
    return section.summary() | {"assumed": SURFACE_ASSUMED} | record


def _one_line(survey: Survey | Files) -> Survey:
    if isinstance(survey, Survey):
        return survey
    batch = read_lines(survey)
    if batch.refused:
        raise InputError("\n".join(batch.refused.values()))
    if batch.is_several:
        raise InputError(
            f"the files seem to be {len(batch.surveys)} separate lines. Give them to "
            "invert_lines, or to read_survey if they are one."
        )
    return batch.surveys[0]
