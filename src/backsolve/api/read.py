"""Reading surveys."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, replace
from os import PathLike, fspath
from pathlib import Path
from typing import Any, TypeAlias, TypedDict, Unpack

import pandas as pd

from backsolve.api.displays import show_in_notebooks
from backsolve.errors import InputError
from backsolve.imaging.error_model import with_errors
from backsolve.imaging.formats import companions, joining
from backsolve.imaging.formats.assembly import assemble
from backsolve.imaging.formats.detection import read_recording
from backsolve.imaging.formats.grouping import group_files
from backsolve.imaging.formats.pyrefra import GEOMETRY_FILES
from backsolve.imaging.formats.recording import Recording
from backsolve.imaging.survey import Origin, Survey
from backsolve.running.provenance import file_digest
from backsolve.tables.text import FilePath

Files: TypeAlias = FilePath | Iterable[FilePath]

show_in_notebooks(Survey)


class ReadingOptions(TypedDict, total=False):
    """As for `read_survey`."""

    error: float | str | None
    electrodes: FilePath | None
    topography: FilePath | None
    spacing: float | None
    reversed_cable: bool | Files | None


@dataclass(frozen=True)
class Batch:
    """surveys: one per line, each with its own name. refused: why, by file.

    assumption: a sentence on how the files were grouped, if there were several.
    """

    surveys: list[Survey]
    refused: dict[str, str]
    assumption: str

    @property
    def is_several(self) -> bool:
        return len(self.surveys) + len(self.refused) > 1


def read_survey(
    path: Files,
    *,
    error: float | str | None = None,
    electrodes: FilePath | None = None,
    topography: FilePath | None = None,
    spacing: float | None = None,
    reversed_cable: bool | Files | None = None,
) -> Survey:
    """Read a resistivity or refraction line, in any known format, from one file or several.

    error: a number in ohm or seconds, ``"3%"`` or ``"3% + 0.0005"``, in place of the error model.
    electrodes: a file of the stations' true positions, in order.
    topography: a file of x and elevation at any points along the line.
    spacing: the true electrode spacing in metres, if the instrument was given another.
    reversed_cable: True, or the files in which the first electrode is really the last.
        By default it is found from the reciprocals in the other files.
    """
    options = ReadingOptions(
        error=error,
        electrodes=electrodes,
        topography=topography,
        spacing=spacing,
        reversed_cable=reversed_cable,
    )
    return read_lines(path, one_line=True, **options).surveys[0]


def read_lines(
    paths: Files, *, one_line: bool | None = None, **options: Unpack[ReadingOptions]
) -> Batch:
    """Read files as one line, as a line each (`one_line=False`), or as their content suggests.

    Files that cannot be read are set aside, unless no line is left or all are to be one.
    """
    names, turned = _distinct_files(paths, options.get("reversed_cable"))
    recordings, surveys, refused = {}, [], {}
    for name in names:
        try:
            recordings[name] = read_recording(name)
        except InputError as error:
            if one_line:
                raise
            refused[name] = str(error)
    if one_line is None:
        lines = group_files(recordings)
    else:
        lines = [names] if one_line else [[name] for name in recordings]
    for line, title in zip(lines, _titles(lines), strict=True):
        try:
            survey = _survey({name: recordings[name] for name in line}, turned, options)
            surveys.append(replace(survey, name=title, origin=_origin(survey, line, options)))
        except InputError as error:
            refused[line[0]] = str(error)
    if not surveys:
        raise InputError("\n".join(dict.fromkeys(refused.values())))
    return Batch(surveys, refused, _assumption(lines, told=one_line is not None))


def _distinct_files(
    paths: Files, reversed_cable: bool | Files | None
) -> tuple[list[str], list[str]]:
    """The survey files, each once, and those of them whose cable was reversed."""
    named = [] if isinstance(reversed_cable, bool | None) else _as_list(reversed_cable)
    files: dict[Path, str] = {}
    for file in (*_as_list(paths), *named):
        files.setdefault(Path(file).resolve(), file)
    names = list(files.values())
    names = [name for name in names if Path(name).name.lower() not in GEOMETRY_FILES] or names
    if not names:
        raise InputError("no survey file was given.")
    return names, names if reversed_cable is True else [files[Path(f).resolve()] for f in named]


def _as_list(paths: Any) -> list[str]:
    several = isinstance(paths, Iterable) and not isinstance(paths, str | pd.DataFrame)
    listed = list(paths) if several else [paths]
    for path in listed:
        if not isinstance(path, str | PathLike):
            raise InputError(f"expected the path of a survey file, got {type(path).__name__}.")
    return [fspath(path) for path in listed]


def _survey(files: dict[str, Recording], turned: list[str], options: ReadingOptions) -> Survey:
    (name, first), *others = files.items()
    if not turned and options.get("reversed_cable") is not False:
        turned = [other for other, part in others if joining.seems_reversed(first, part)]
    parts = [
        joining.reverse_cable(part, list(files.values()), file) if file in turned else part
        for file, part in files.items()
    ]
    if others:
        name = f"{name} and {len(others)} more"
        parts[0] = replace(parts[0], notes=(f"One line from {', '.join(files)}.", *parts[0].notes))
    recording = joining.join(parts, name)
    spacing, electrodes = options.get("spacing"), options.get("electrodes")
    if spacing is not None and electrodes is not None:
        raise InputError("spacing and electrodes both place the stations. Give one of them.")
    if spacing is not None:
        recording = companions.with_spacing(recording, spacing)
    if electrodes is not None:
        recording = companions.with_electrodes(recording, electrodes)
    if (topography := options.get("topography")) is not None and recording.placed:
        recording = companions.with_topography(recording, topography)
    survey = assemble(recording, name)
    return with_errors(survey, stated=options.get("error"), repeatability=recording.repeatability)


def _origin(survey: Survey, line: list[str], options: ReadingOptions) -> Origin:
    positions = filter(None, (options.get("electrodes"), options.get("topography")))
    # A pipe cannot be read a second time.
    files = {fspath(f): file_digest(f) for f in (*line, *positions) if Path(f).is_file()}
    given = {name: value for name, value in options.items() if value is not None}
    return Origin(files, given, survey.digest())


def _titles(lines: list[list[str]]) -> list[str]:
    """Names that can be folders side by side, even where case is ignored."""
    stems = [Path(line[0]).stem.strip(". ") or "line" for line in lines]
    counts = Counter(stem.casefold() for stem in stems)
    titles: dict[str, str] = {}
    for stem, line in zip(stems, lines, strict=True):
        title = stem
        if counts[stem.casefold()] > 1:
            path = Path(line[0]).resolve()
            title = f"{path.parent.name}-{path.name}".replace(".", "-")
        while title.casefold() in titles:
            title += "+"
        titles[title.casefold()] = title
    return list(titles.values())


def _assumption(lines: list[list[str]], *, told: bool) -> str:
    count = sum(map(len, lines))
    if count == 1:
        return ""
    if len(lines) == 1:
        reason = "they are single shots into one spread, or each other's reciprocals"
        advice = "" if told else f": {reason}. --separate inverts each alone"
        return f"The {count} files were read as one line{advice}."
    joined = "".join(f"; {' + '.join(line)} are one" for line in lines if len(line) > 1)
    advice = "" if told else " --one-line joins them all."
    return f"The {count} files were read as {len(lines)} separate lines{joined}.{advice}"
