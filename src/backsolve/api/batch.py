"""Image several lines, each into a folder of its own."""

from collections import Counter
from collections.abc import Iterator
from concurrent.futures import Executor, Future, as_completed
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, TypeAlias, Unpack

from backsolve.api.image import Recipe, claim_folder, require_readings, summarise
from backsolve.api.read import Batch, Files, ReadingOptions, read_lines
from backsolve.arrays import Seed
from backsolve.errors import InputError, JobError
from backsolve.imaging.local.start import Limits, Start
from backsolve.imaging.survey import Survey
from backsolve.reporting import REPORT_FILE, SECTION_FILES, write_batch_report, write_section
from backsolve.running.files import replacing, write_json
from backsolve.running.folder import Claim
from backsolve.running.pool import Placement, Pool
from backsolve.running.progress import Progress
from backsolve.running.provenance import seed_number
from backsolve.tables.text import FilePath

Summary: TypeAlias = dict[str, Any]
STATUSES = ("fitted", "stalled", "failed")


def invert_lines(
    paths: Files,
    *,
    out: FilePath,
    method: str = "search",
    budget: int | None = None,
    start: Start = None,
    limits: Limits = None,
    depth_to: float | None = None,
    workers: int = 1,
    executor: Executor | None = None,
    scheduler: str | None = None,
    rng: Seed = 0,
    one_line: bool | None = None,
    **reading: Unpack[ReadingOptions],
) -> Summary:
    """Invert each line into its own folder under `out`, and give the summary of them all.

    A line that cannot be read or inverted gets the status ``"failed"`` and a reason.
    one_line: whether the files are all one line. By default their content decides.
    The other options are those of `invert` and `read_survey`. Each worker takes whole lines.
    """
    placement = Placement(workers=workers, executor=executor, scheduler=scheduler)
    recipe = Recipe(method, budget, start, limits, depth_to, seed_number(rng))
    return invert_batch(read_lines(paths, one_line=one_line, **reading), recipe, placement, out)


def invert_batch(batch: Batch, recipe: Recipe, placement: Placement, out: FilePath) -> Summary:
    ended: dict[str, Summary] = {}
    with (
        Claim(out, "invert lines", {}, writes=["summary.json", REPORT_FILE]) as claim,
        placement.open(partial(_image, recipe)) as pool,
        Progress("Inverting", len(batch.surveys)) as progress,
    ):
        for survey, future in _as_they_end(batch.surveys, pool, claim.folder):
            ended[survey.name] = line = _keep(survey, future, claim.folder / survey.name)
            progress.advance(f"{survey.name}: {line['status']}")
        lines = [ended[survey.name] for survey in batch.surveys]
        lines += [_failure(file, reason) for file, reason in batch.refused.items()]
        counts = Counter(line["status"] for line in lines)
        summary = {
            "job": "invert lines",
            "grouping": batch.assumption,
            "statuses": {status: counts[status] for status in STATUSES},
            "lines": lines,
        }
        write_json(claim.folder / "summary.json", summary)
        write_batch_report(summary, claim.folder)
    return summary


def _as_they_end(surveys: list[Survey], pool: Pool, out: Path) -> Iterator[tuple[Survey, Future]]:
    running: dict[Future, Survey] = {}
    for survey in surveys:
        future: Future = Future()
        try:
            require_readings(survey)
            with claim_folder(out / survey.name, survey):  # to refuse before the work, not after
                future = pool.submit(survey)
        except InputError as error:
            future.set_exception(error)
        if future.done():
            yield survey, future
        else:
            running[future] = survey
    for future in as_completed(running):
        yield running.pop(future), future


def _image(recipe: Recipe, survey: Survey) -> tuple[Summary, dict[str, bytes]]:
    """The files travel back with the summary, since a worker may not share our disk."""
    section = recipe.image(survey, Placement(), show=False)
    summary = summarise(section, survey)
    with TemporaryDirectory() as folder:
        write_section(section, folder, summary)
        return summary, {path.name: path.read_bytes() for path in Path(folder).iterdir()}


def _keep(survey: Survey, future: Future, folder: Path) -> Summary:
    try:
        summary, files = future.result()
    except JobError:  # a full disk or a lost cluster is no fault of this line
        raise
    except InputError as error:
        return _failure(survey.name, str(error))
    except Exception as error:
        return _failure(survey.name, f"{type(error).__name__}: {error}")
    with claim_folder(folder, survey):
        for name in set(SECTION_FILES) - files.keys():
            (folder / name).unlink(missing_ok=True)
        for name, content in files.items():
            with replacing(folder / name) as draft:
                draft.write_bytes(content)
    return summary


def _failure(name: str, reason: str) -> Summary:
    return {"survey": name, "status": "failed", "reason": reason}
