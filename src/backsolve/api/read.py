"""Reading surveys."""

from dataclasses import replace
from pathlib import Path

from backsolve.imaging.error_model import with_errors
from backsolve.imaging.formats import unified
from backsolve.imaging.formats.assembly import assemble
from backsolve.imaging.formats.lines import Lines
from backsolve.imaging.survey import Survey
from backsolve.tables.text import FilePath, read_text


def read_survey(path: FilePath, *, error: float | str | None = None) -> Survey:
    """Read a resistivity or refraction line."""
    recording = unified.read(Lines(read_text(path), str(path)))
    return replace(with_errors(assemble(recording, str(path)), stated=error), name=Path(path).stem)
