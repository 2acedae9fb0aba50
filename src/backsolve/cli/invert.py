"""`backsolve invert`"""

from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Any

from typer import Exit, Option

from backsolve.cli import options, reading
from backsolve.running.progress import printable, say

BATCH_FOLDER = Path("lines.backsolve")
_MOST_BLAMED = 5

Method = Annotated[
    str, Option(metavar="search|local|perturb", help="local is the smooth section alone.")
]
Budget = Annotated[int | None, Option(metavar="N", help="The search's most forward solves.")]
Start = Annotated[float | None, Option(metavar="V", help="A uniform start, in ohm m or m/s.")]
Least = Annotated[float | None, Option("--min", metavar="V", help="No cell goes below this.")]
Greatest = Annotated[float | None, Option("--max", metavar="V", help="No cell goes above this.")]
DepthTo = Annotated[float | None, Option(metavar="V", help="Trace the depth to this value.")]


def invert(
    files: reading.SurveyFiles,
    method: Method = "search",
    error: reading.Error = None,
    electrodes: reading.Electrodes = None,
    topography: reading.Topography = None,
    spacing: reading.Spacing = None,
    reversed_cable: reading.ReversedCable = None,
    one_line: reading.OneLine = None,
    budget: Budget = None,
    start: Start = None,
    least: Least = None,
    greatest: Greatest = None,
    depth_to: DepthTo = None,
    workers: options.Workers = 1,
    scheduler: options.Scheduler = None,
    seed: options.Seed = 0,
    out: options.Out = None,
    as_json: options.AsJson = False,
) -> None:
    """Image the ground under resistivity or refraction lines.

    The results go to DIR, by default <FILE's stem>.backsolve in the current folder. Several lines
    get a folder each in DIR, by default lines.backsolve.
    """
    from backsolve.api.batch import invert_batch
    from backsolve.api.image import Recipe, invert_line, summarise
    from backsolve.api.read import read_lines
    from backsolve.reporting import REPORT_FILE
    from backsolve.running.files import json_text
    from backsolve.running.folder import default_folder
    from backsolve.running.pool import Placement

    limits = None if least is None and greatest is None else (least, greatest)
    recipe = Recipe(method, budget, start, limits, depth_to, seed)
    placement = Placement(workers=workers, scheduler=scheduler)
    batch = read_lines(
        files,
        one_line=one_line,
        error=error,
        electrodes=electrodes,
        topography=topography,
        spacing=spacing,
        reversed_cable=reversed_cable,
    )
    if batch.assumption:
        say(batch.assumption)
    if batch.is_several:
        out = out or BATCH_FOLDER
        summary = invert_batch(batch, recipe, placement, out)
        text = [_headline(line) for line in summary["lines"]]
    else:
        (survey,) = batch.surveys
        out = out or default_folder(files[0])
        summary = summarise(invert_line(survey, recipe, placement, out), survey)
        text = [_headline(summary), *_details(summary)]
    text.append(f"Report: {out / REPORT_FILE}")
    print(json_text(summary) if as_json else printable("\n".join(text)))
    if all(line["status"] == "failed" for line in summary.get("lines", [summary])):
        raise Exit(1)


def _headline(line: dict[str, Any]) -> str:
    if line["status"] == "failed":
        return f"{line['survey']}: failed. {line['reason'].removeprefix(line['survey'] + ': ')}"
    residual = f"{line['rms_residual']:.3g} {line['rms_residual_unit']}".replace(" %", "%")
    return f"{line['survey']}: {line['status']}, chi2 {line['chi2']:.2f}, rms residual {residual}"


def _details(line: dict[str, Any]) -> Iterator[str]:
    rejected, depth = len(line["rejected_readings"]), line["depth_of_investigation_m"]
    yield f"  {line['readings']} readings, {line['dropped']} dropped, {rejected} rejected as wild"
    yield "  Errors: {description} ({source})".format(**line["error_model"])
    yield f"  Relief {line['relief_m']:.3g} m; the readings see down to {depth:.3g} m"
    if blame := line["blame"]:
        readings = [str(entry["reading"]) for entry in blame["readings"]]
        stations = [f"{entry['x']:.6g}" for entry in blame["stations"]]
        for title, worst in (("readings:", readings), ("stations, x in m:", stations)):
            if worst:
                yield f"  Worst {title} {', '.join(worst[:_MOST_BLAMED])}"
    yield from (f"  {note}" for note in (*line["notes"], line["assumed"]))
