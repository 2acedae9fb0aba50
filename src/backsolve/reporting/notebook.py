"""What results show of themselves in a notebook. Nothing here runs a model or a script."""

from functools import partial
from typing import TYPE_CHECKING

from backsolve.reporting.page import render
from backsolve.reporting.sheet import Sheet

if TYPE_CHECKING:
    from backsolve.calibration.results import Fits
    from backsolve.imaging.section import Section
    from backsolve.imaging.survey import Survey

MOST_ROWS = 10


def fits(result: "Fits") -> str:
    from backsolve.reporting.fits import cohort, report, tables

    curve = Sheet([partial(cohort.learning_curve, result)], 1.3)
    return render(
        "notebook.html",
        verdict="fits_verdict.html",
        **report.facts(result, result.summary()),
        drawing=curve.svg() if len(result.cases) > 1 else b"",
        title="Model runs per case",
        rows=tables.cases(result, MOST_ROWS),
        remark=f"{MOST_ROWS} cases shown; .table has them all." * (len(result.cases) > MOST_ROWS),
    )


def section(result: "Section") -> str:
    from backsolve.reporting.sections import report

    return render(
        "notebook.html",
        verdict="section_verdict.html",
        **report.facts(result, result.summary()),
        drawing=report.section_sheet(result).svg(),
        title="The section at true scale",
        remark="Faded ground is not seen by the readings.",
    )


def survey(result: "Survey") -> str:
    from backsolve.reporting.sections import readings, report

    draw = readings.travel_times if result.kind == "refraction" else readings.pseudosection
    sheet = Sheet([partial(draw, result)], 1.7, 1, report.TITLED)
    return render(
        "notebook.html",
        verdict="survey_verdict.html",
        survey=result,
        drawing=sheet.svg() if result.valid.any() else b"",
        title="The readings",
        remark=" ".join(result.notes),
    )
