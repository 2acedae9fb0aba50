"""A model's own drawings of a few cases, without letting them hold up or break the report."""

import sys
from contextlib import redirect_stdout
from dataclasses import dataclass
from functools import partial
from time import perf_counter
from typing import Any

from matplotlib.axes import Axes

from backsolve.calibration.results import CaseFit, Fits
from backsolve.reporting.fits.single import illustration
from backsolve.reporting.sheet import Margins, Sheet
from backsolve.reporting.style import spread_evenly
from backsolve.reporting.wording import number, shortened

MOST_CASES = 3
# A drawing is taken to cost one run of the model. They may take this long in all, or this share
# of the runs that the fit took, whichever allows more.
SECONDS_ALLOWED = 10.0
SHARE_ALLOWED = 0.02


@dataclass(frozen=True)
class Gallery:
    """excuse: why there is no drawing."""

    svg: bytes = b""
    excuse: str = ""


def examples(cases: list[CaseFit], most: int) -> list[CaseFit]:
    """Fitted cases from the best to the worst, evenly chosen."""
    misfits = {
        fit: fit.case.misfits(fit.finding.best.outputs).max() for fit in cases if fit.finding
    }
    ranked = sorted(misfits, key=misfits.__getitem__)
    return [ranked[rank] for rank in spread_evenly(len(ranked), most)]


def draw_gallery(fits: Fits) -> Gallery | None:
    chosen = examples(fits.cases, MOST_CASES) if fits.problem.illustrate else []
    if not chosen:
        return None
    if len(fits.cases) < len(fits.cohort.cases):
        return Gallery(excuse="the fit was interrupted")
    # The quickest, since the first run may have included compiling or loading.
    seconds = min(fit.finding.best.seconds for fit in chosen if fit.finding)
    allowed = max(SECONDS_ALLOWED, SHARE_ALLOWED * seconds * fits.table["runs"].sum())
    if seconds > allowed:
        return Gallery(excuse=f"each would take a run of about {number(seconds, 2)} s")
    deadline = perf_counter() + allowed

    def draw(name: str, ax: Axes) -> None:
        if name == chosen[0].case.name or perf_counter() + seconds < deadline:
            illustration(fits, name, ax=ax)
            _move_legend_above(ax)
        else:
            ax.remove()

    panels = [partial(draw, fit.case.name) for fit in chosen]
    try:
        with redirect_stdout(sys.stderr):
            return Gallery(Sheet(panels, 1.7, max(2, len(panels)), Margins(top=0.42)).svg())
    except (Exception, SystemExit) as error:
        return Gallery(
            excuse=shortened(f"drawing them raised {type(error).__name__}: {error}", 300)
        )


def _move_legend_above(ax: Axes) -> None:
    """A small panel has no room for it. Panels that share one legend show it once."""
    legend, figure = ax.get_legend(), ax.figure
    if legend is None:
        return
    labels = [text.get_text() for text in legend.get_texts()]
    if not figure.legends:
        handles: list[Any] = legend.legend_handles
        figure.legend(handles, labels, loc="upper right", ncols=6, borderaxespad=0)
    if labels == [text.get_text() for text in figure.legends[0].get_texts()]:
        legend.remove()
