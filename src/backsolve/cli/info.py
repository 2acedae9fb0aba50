"""`backsolve info`"""

from collections.abc import Iterator
from typing import Any

from backsolve.cli import reading
from backsolve.cli.options import AsJson
from backsolve.errors import InputError
from backsolve.running.files import json_text
from backsolve.running.progress import printable

_MOST_LISTED = 8


def info(
    files: reading.SurveyFiles,
    error: reading.Error = None,
    electrodes: reading.Electrodes = None,
    topography: reading.Topography = None,
    spacing: reading.Spacing = None,
    reversed_cable: reading.ReversedCable = None,
    one_line: reading.OneLine = None,
    as_json: AsJson = False,
) -> None:
    """Say what is in a survey file, and what looks wrong."""
    from backsolve.api.read import read_lines
    from backsolve.imaging.inspection import describe

    batch = read_lines(
        files,
        one_line=one_line,
        error=error,
        electrodes=electrodes,
        topography=topography,
        spacing=spacing,
        reversed_cable=reversed_cable,
    )
    lines = [describe(survey) for survey in batch.surveys]
    if as_json:
        summary = {"lines": lines, "refused": batch.refused} if batch.is_several else lines[0]
        grouping = {"grouping": batch.assumption} if batch.assumption else {}
        print(json_text(summary | grouping))
    else:
        pages = [batch.assumption] if batch.assumption else []
        for facts in lines:
            rows = [f"  {label:<12} {text}" for label, text in _rows(facts)]
            pages.append("\n".join([f"{facts['name']}: {facts['kind']} line", *rows]))
        print(printable("\n\n".join(pages)))
    if batch.refused:
        raise InputError("\n".join(batch.refused.values()))


def _rows(facts: dict[str, Any]) -> Iterator[tuple[str, str]]:
    yield "format", facts["format"]
    start, end = facts["x_range_m"]
    shots = f" ({facts['shots']} shots, {facts['geophones']} geophones)" if "shots" in facts else ""
    yield "stations", f"{facts['stations']}{shots}, from x = {start:.6g} to {end:.6g} m"
    yield "spacing", f"{facts['spacing_m']:.3g} m"
    yield "relief", f"{facts['relief_m']:.4g} m"
    for name in facts.get("remote", ()):
        yield "remote", name
    yield "readings", f"{facts['readings']}, of which {facts['valid']} are usable"
    low, middle, high = facts["apparent"]["percentiles_5_50_95"]
    yield "apparent", f"{middle:.4g} {facts['apparent']['unit']}; 90% from {low:.4g} to {high:.4g}"
    misfit = facts["reciprocal_misfit"]
    yield "reciprocals", f"{facts['reciprocal_pairs']} pairs" + (f", {misfit}" if misfit else "")
    yield "errors", "{description} ({source})".format(**facts["error_model"])
    for reason, rows in facts["dropped"].items():
        more = ", ..." if len(rows) > _MOST_LISTED else ""
        listed = ", ".join(map(str, rows[:_MOST_LISTED]))
        yield "dropped", f"{len(rows)}, {reason}: readings {listed}{more}"
    for suspect in facts["suspects"]:
        yield "suspect", "{role} at x = {x:.6g} m: {reason}".format(**suspect)
    for note in facts["notes"]:
        yield "note", note
