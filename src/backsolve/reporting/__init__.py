"""Figures, reports and exports. Matplotlib loads only when one is written."""

import gc
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

from backsolve.running.files import replacing, write_json, write_text

if TYPE_CHECKING:
    from backsolve.calibration.results import Fits
    from backsolve.imaging.section import Section

REPORT_FILE = "report.html"
SECTION_FILES = (
    *("model.csv", "model.vtk", "model.grd", "section.png", "section.svg", "predicted.csv"),
    *("cleaned.ohm", "cleaned.sgt", "depth_to.csv", REPORT_FILE, "summary.json"),
)


def write_section(
    section: "Section", folder: str | Path, summary: dict[str, Any] | None = None
) -> None:
    """Write an inversion's exports, summary and report. The numbers go first, in case of a crash.

    summary: the section's own, with whatever the job knows of its provenance.
    """
    summary = summary or section.summary()
    with _drawing_into(folder) as folder:
        from backsolve.reporting.sections import exports, report

        exports.write_numbers(section, folder)
        write_json(folder / "summary.json", summary)
        svg, png = report.section_sheet(section).render("svg", "png")
        for name, picture in (("section.svg", svg), ("section.png", png)):
            with replacing(folder / name) as draft:
                draft.write_bytes(picture)
        write_text(folder / REPORT_FILE, report.page(section, summary, svg))


def write_fit_report(fits: "Fits", folder: str | Path) -> None:
    """Write a calibration's report. It may call `Problem.illustrate` for a few cases."""
    with _drawing_into(folder) as folder:
        from backsolve.reporting.fits import report

        write_text(folder / REPORT_FILE, report.page(fits))


def write_batch_report(summary: Mapping[str, Any], folder: Path) -> None:
    """Write the page that lists several lines and leads to the report of each."""
    from backsolve.reporting.sections import batch

    write_text(folder / REPORT_FILE, batch.page(summary))


@contextmanager
def _drawing_into(folder: str | Path) -> Iterator[Path]:
    """Without the cycle collector, which takes a fifth of Matplotlib's time and frees little."""
    folder, was_collecting = Path(folder).expanduser(), gc.isenabled()
    folder.mkdir(parents=True, exist_ok=True)
    if was_collecting:
        gc.disable()
    try:
        yield folder
    finally:
        if was_collecting:
            gc.enable()
