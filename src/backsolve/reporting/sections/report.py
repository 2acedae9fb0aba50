"""The report of an inversion."""

from collections.abc import Mapping
from functools import partial
from itertools import pairwise
from typing import Any

import numpy as np
from markupsafe import Markup

from backsolve.imaging.inspection import find_suspects
from backsolve.imaging.section import Section
from backsolve.reporting.page import Table, record, render
from backsolve.reporting.sections import ground, readings, search
from backsolve.reporting.sections.colours import unit_symbol
from backsolve.reporting.sections.exports import reasons_left_out
from backsolve.reporting.sheet import WIDTH, Margins, Panel, Sheet
from backsolve.reporting.wording import hundredths, listed, number, rms_residual

BESIDE_A_BAR = Margins(left=0.58, right=0.82, top=0.1)
TITLED = Margins(left=0.58, right=0.82)
# A longer line than this many times its height is cut into strips, to stay legible at true scale.
LONGEST_STRIP = 11
MOST_STRIPS = 5
TALLEST = 3.3


def page(section: Section, summary: Mapping[str, Any], drawing: bytes) -> str:
    """drawing: the SVG of `section_sheet`."""
    sheets = {"uncertainty": _strips(section, partial(ground.uncertainty, section))}
    sheets |= _reading_sheets(section) | _search_sheets(section)
    return render(
        "section.html",
        **facts(section, summary),
        figures={"section": drawing} | {name: sheet.svg() for name, sheet in sheets.items()},
        strips=len(sheets["uncertainty"].panels),
        left_out=_left_out(section),
        blamed=_blamed(summary["blame"]),
        suspects=find_suspects(section.survey),
        moves=_moves(section),
        record=record(summary),
    )


def facts(section: Section, summary: Mapping[str, Any]) -> dict[str, Any]:
    """What the verdict is written from."""
    survey, seen = section.survey, ground.seen_cells(section)
    value = section.settings.get("depth_to")
    return {
        "summary": summary,
        "section": section,
        "unit": unit_symbol(section.physics.unit),
        "rms": Markup(rms_residual(summary).replace(" ", "&nbsp;")),
        "length": np.ptp(survey.stations[:, 0]),
        "used": int(section.verdict.kept.sum()),
        "values": np.quantile(np.exp(section.model[seen]), [0.01, 0.99]).tolist(),
        "factor": np.median(ground.uncertainty_factors(section)[seen]),
        "horizon": None if value is None else _horizon(section, value),
    }


def section_sheet(section: Section) -> Sheet:
    depth_to = section.settings.get("depth_to")
    return _strips(section, partial(ground.section, section, depth_to=depth_to))


def _strips(section: Section, draw: Panel) -> Sheet:
    (left, right), _, depth = ground.window(section)
    count = int(np.clip(np.ceil((right - left) / depth / LONGEST_STRIP), 1, MOST_STRIPS))
    stretches = list(pairwise(np.linspace(left, right, count + 1)))
    tallest = max(np.ptp(ground.window(section, stretch)[1]) for stretch in stretches)
    width = WIDTH - BESIDE_A_BAR.left - BESIDE_A_BAR.right
    height = np.clip(width * tallest * count / (right - left), 1.15, TALLEST / count**0.5)
    return Sheet([partial(draw, between=stretch) for stretch in stretches], height, 1, BESIDE_A_BAR)


def _reading_sheets(section: Section) -> dict[str, Sheet]:
    statistics = readings.predicted, readings.residuals, readings.error_model
    sheets = {"statistics": Sheet([partial(draw, section) for draw in statistics], 1.6, 3)}
    residuals = partial(readings.residual_map, section)
    if section.survey.kind == "refraction":
        return sheets | {
            "rays": _strips(section, partial(ground.rays, section)),
            "times": Sheet([partial(readings.travel_times, section)], 2.2, 1, BESIDE_A_BAR),
            "residuals": Sheet([residuals], 1.6, 1, TITLED),
        }
    measured = partial(readings.pseudosection, section)
    panels = [measured, partial(measured, show="predicted"), residuals]
    return sheets | {"pseudosections": Sheet(panels, 1.25, 1, TITLED)}


def _search_sheets(section: Section) -> dict[str, Sheet]:
    if section.history is None:
        return {}
    scale = ground.scale_of(section)
    plain = partial(ground.section, section.plain, limits=(scale.low, scale.high))
    height = max(1.2, 0.135 * len(section.history.actions))
    return {
        "plain": _strips(section.plain, plain),
        "history": Sheet([partial(search.search_history, section)], 1.6, 1, TITLED),
        "q_table": Sheet(
            [partial(search.q_table, section)], height, 1, Margins(1.3, 0.82, 0.1, 1.15)
        ),
    }


def _horizon(section: Section, value: float) -> dict[str, Any]:
    depths = section.depth_to(value)["depth"]
    return {"value": value, "share": depths.notna().mean(), "ends": (depths.min(), depths.max())}


def _left_out(section: Section) -> Table:
    reasons, rows = reasons_left_out(section).to_numpy(), []
    for reason in dict.fromkeys(reasons[reasons != ""]):
        numbers = [str(row + 1) for row in np.flatnonzero(reasons == reason)]
        rows.append([reason, f"{len(numbers):,}", listed(numbers, 24)])
    return Table(["Reason", "Count", "Readings"], rows, words=(0, 2))


def _blamed(blame: Mapping[str, Any] | None) -> list[Table]:
    if not blame:
        return []
    stations = [[s["station"], number(s["x"], 6), f"{s['chi2']:.1f}"] for s in blame["stations"]]
    worst = [[r["reading"], f"{r['residual_in_errors']:+.1f}"] for r in blame["readings"]]
    tables = (
        Table(["Station", "Distance (m)", "χ² of its readings"], stations, words=()),
        Table(["Reading", "Residual (errors)"], worst, words=()),
    )
    return [table for table in tables if table]


def _moves(section: Section) -> Table:
    """The trials that beat every one before them."""
    rows, lowest = [], np.inf
    for trial in section.history.trials if section.history else ():
        if trial.cost < lowest:
            lowest = trial.cost
            rows.append([trial.move, trial.round, hundredths(trial.chi2), number(trial.cost, 4)])
    return Table(["Move that lowered the cost", "Round", "χ²", "Cost"], rows[-8:])
