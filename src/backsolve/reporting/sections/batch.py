"""The page that lists several lines."""

from collections.abc import Mapping
from typing import Any
from urllib.parse import quote

from markupsafe import Markup

from backsolve.reporting.page import Table, render, status_cell
from backsolve.reporting.wording import hundredths, number, rms_residual, shortened

HEADERS = ("Line", "Status", "Readings", "Left out", "Residual", "χ²", "Depth seen (m)")


def page(summary: Mapping[str, Any]) -> str:
    rows = [_row(line) for line in summary["lines"]]
    return render("batch.html", summary=summary, lines=Table(HEADERS, rows, (0, 1)), record=())


def _row(line: Mapping[str, Any]) -> list[object]:
    if line["status"] == "failed":
        return [line["survey"], status_cell("failed", line["reason"], 400), *[""] * 5]
    address = quote(line["survey"], safe="", errors="surrogateescape")
    return [
        Markup('<a href="{}/report.html">{}</a>').format(address, shortened(line["survey"], 60)),
        status_cell(line["status"]),
        f"{line['readings']:,}",
        f"{line['dropped'] + len(line['rejected_readings']):,}",
        rms_residual(line),
        hundredths(line["chi2"]),
        number(line["depth_of_investigation_m"], 2),
    ]
