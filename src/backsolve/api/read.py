"""Reading surveys."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, replace
from os import PathLike, fspath
from pathlib import Path
from typing import TypeAlias, TypedDict, Unpack

from backsolve.api.displays import show_in_notebooks
from backsolve.errors import InputError
from backsolve.imaging.error_model import with_errors
from backsolve.imaging.formats import companions, joining
from backsolve.imaging.formats.assembly import assemble
from backsolve.imaging.formats.detection import read_recording
from backsolve.imaging.formats.pyrefra import GEOMETRY_FILES
from backsolve.imaging.formats.recording import Recording
from backsolve.imaging.survey import Survey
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
    """One survey per line, each with its own name, and a sentence on how files were grouped."""

    surveys: list[Survey]
    assumption: str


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
    """Read files as one line, as a line each (`one_line=False`), or as their content suggests."""
    named = options.get("reversed_cable")
    reversed_files = [] if named is None or isinstance(named, bool) else _as_list(named)
    files: dict[Path, str] = {}
    for file in (*_as_list(paths), *reversed_files):
        files.setdefault(Path(file).resolve(), file)
    names = list(files.values())
    names = [name for name in names if Path(name).name.lower() not in GEOMETRY_FILES] or names
    if not names:
        raise InputError("no survey file was given.")
    recordings = {name: read_recording(name) for name in names}
    if one_line is None:
        lines = joining.group_files(recordings)
    else:
        lines = [names] if one_line else [[name] for name in names]
    turned = names if named is True else [files[Path(file).resolve()] for file in reversed_files]
    surveys = [
        _survey({name: recordings[name] for name in line}, turned, options) for line in lines
    ]
    titles = _titles(lines)
    return Batch(
        [replace(survey, name=title) for survey, title in zip(surveys, titles, strict=True)],
        _assumption(lines, told=one_line is not None),
    )


def _as_list(paths: Files) -> list[str]:
    return [fspath(path) for path in ([paths] if isinstance(paths, str | PathLike) else paths)]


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


def _titles(lines: list[list[str]]) -> list[str]:
    """Names that can be folders side by side, even where case is ignored."""
    stems = [Path(line[0]).stem for line in lines]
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
