"""Figures of one case."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.dates import AutoDateLocator, ConciseDateFormatter

from backsolve.calibration.agents.base import Finding
from backsolve.calibration.case import Case
from backsolve.calibration.results import CaseFit, Fits
from backsolve.calibration.run import model_inputs
from backsolve.errors import InputError
from backsolve.reporting import style
from backsolve.reporting.fits.cohort import LONGEST_NAME, check_name


def curve(fits: Fits, case: str, output: str | None = None, *, ax: Axes | None = None) -> Axes:
    """A case's measured curve, and the fitted one with its tolerance as a band.

    output: which curve, if the case has several. By default, the first.
    """
    fit, finding = _find(fits, case)
    curves = [name for name, target in fit.case.targets.items() if target.is_curve]
    output = output or next(iter(curves), "")
    check_name("curve", output, curves)
    ax, target = style.given_or_new(ax), fit.case.targets[output]
    modelled = finding.best.outputs[output].copy()
    modelled[target.observed] = target.measured + target.difference(modelled)
    x, label = _abscissa(fits, fit.case, len(modelled))
    order = np.argsort(x, kind="stable")
    band = fits.problem.margins[output].around(modelled)[order]
    crowded = len(x) > style.MOST_VECTOR_MARKS / 3
    edges = modelled[order] - band, modelled[order] + band
    ax.fill_between(x[order], *edges, color=style.PALE_BLUE, linewidth=0, rasterized=crowded)
    ax.plot(x[order], modelled[order], color=style.BLUE, linewidth=0.6 if crowded else 1.1)
    size = np.clip(30 / len(x) ** 0.5, 1.2, 3)
    style.dots(
        ax, x[target.observed], target.measured, style.INK, markersize=size, rasterized=crowded
    )
    ax.set(xlabel=style.literal(label), ylabel=style.literal(output, 26), title=_title(fit))
    style.plain_ticks(ax.yaxis, 4)
    if x.dtype.kind == "M":
        ax.xaxis.set_major_locator(dates := AutoDateLocator(minticks=3, maxticks=8))
        ax.xaxis.set_major_formatter(ConciseDateFormatter(dates))
    else:
        style.plain_ticks(ax.xaxis)
    return ax


def illustration(fits: Fits, case: str, *, ax: Axes | None = None) -> Axes:
    """What `Problem.illustrate` draws of a fitted case. That may run the model."""
    if fits.problem.illustrate is None:
        raise InputError("the problem has no illustration. Give Problem(illustrate=...).")
    fit, finding = _find(fits, case)
    ax = style.given_or_new(ax)
    ax.set_title(_title(fit))
    params = fits.problem.box.named(finding.best.point)
    fits.problem.illustrate(ax, params, model_inputs(fit.case))
    return ax


def _find(fits: Fits, name: str) -> tuple[CaseFit, Finding]:
    found = {fit.case.name: (fit, fit.finding) for fit in fits.cases if fit.finding}
    check_name("fitted case", str(name), found)
    return found[str(name)]


def _title(fit: CaseFit) -> str:
    name = fit.case.name
    return f"{'Case ' * name.isdigit()}{style.literal(name, LONGEST_NAME)}: {fit.status}"


def _abscissa(fits: Fits, case: Case, count: int) -> tuple[np.ndarray, str]:
    """The time of each point, as numbers or dates, or else its position."""
    name = fits.problem.time or ""
    times = np.ravel(case.inputs.get(name, []))
    if len(times) == count and times.dtype.kind in "iuf":
        return times, name
    if len(times) == count:
        dates = pd.to_datetime(times, errors="coerce", format="ISO8601", utc=True)
        if dates.notna().all():
            return dates.tz_localize(None).to_numpy(), name
    return np.arange(1, count + 1), "Point (in the order given)"
