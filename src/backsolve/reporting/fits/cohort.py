"""Figures of all the cases together."""

from collections.abc import Collection

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from backsolve.arrays import Floats
from backsolve.calibration.results import Fits
from backsolve.errors import InputError
from backsolve.reporting import style
from backsolve.reporting.wording import listed, with_unit

STATUS_COLOURS = {
    "met": style.BLUE,
    "closest": style.AMBER,
    "budget": "#7d5ba6",
    "failed": style.RED,
}
MOST_NAMED_CASES = 15
LONGEST_NAME = 25
MOST_INTERVALS = 250
MOST_POINTS = 20_000


def learning_curve(fits: Fits, *, ax: Axes | None = None) -> Axes:
    """The model runs that each case took, by status, and their running median."""
    ax, table = style.given_or_new(ax, (8, 3)), fits.table
    place, runs = np.arange(1, len(table) + 1), table["runs"].to_numpy(dtype=float)
    for (status, colour), marker in zip(STATUS_COLOURS.items(), "osDX", strict=True):
        own = (table["status"] == status).to_numpy()
        style.dots(ax, place[own], runs[own], colour, marker=marker, label=status, zorder=3)
    ran = runs > 0
    if ran.sum() >= 10:
        trend = pd.Series(runs[ran]).rolling(max(5, ran.sum() // 8), 1, center=True).median()
        ax.plot(place[ran], trend, color=style.INK, linewidth=0.8, label="running median")
    if ran.any():
        ax.legend(loc="lower right", bbox_to_anchor=(1, 1), ncols=5, borderaxespad=0)
    if ran.any() and runs.max() > 8 * np.median(runs[ran]):
        ax.set(yscale="log", ylim=(0.8, 1.3 * runs.max()))
    else:
        ax.set_ylim(0, 1.08 * runs.max(initial=1))
    ax.set(xlabel="Case (in the order given)", ylabel="Model runs (count)")
    style.plain_ticks(ax.xaxis, 10, whole=True)
    style.plain_ticks(ax.yaxis, 7, whole=True)
    return ax


def fitted(fits: Fits, output: str, *, ax: Axes | None = None) -> Axes:
    """Fitted against measured values of one output, over the band of its tolerance."""
    check_name("output", output, measured_outputs(fits))
    ax = style.given_or_new(ax, (4, 4))
    measured, difference, tolerance = comparison(fits, output)
    shown = style.spread_evenly(len(measured), MOST_POINTS)
    x, y = measured[shown], (measured + difference)[shown]
    within = (np.abs(difference) <= tolerance)[shown]
    pad = max(0.05 * np.ptp([x, y]), 1.5 * tolerance.min())
    line = np.linspace(min(x.min(), y.min()) - pad, max(x.max(), y.max()) + pad, 33)
    band = fits.problem.margins[output].around(line)
    ax.fill_between(line, line - band, line + band, color=style.PALE_BLUE, linewidth=0)
    ax.plot(line[[0, -1]], line[[0, -1]], color=style.GREY, linewidth=0.5)
    style.dots(ax, x[within], y[within], style.BLUE, markersize=2.6 if len(x) < 300 else 1.6)
    style.dots(ax, x[~within], y[~within], style.AMBER, marker="s")
    ax.set(xlim=line[[0, -1]], ylim=line[[0, -1]], xlabel="Measured", ylabel="Fitted")
    ax.set_title(style.literal(output, 22))
    style.plain_ticks(ax.xaxis, 4)
    style.plain_ticks(ax.yaxis, 4)
    return ax


def parameter(fits: Fits, name: str, *, ax: Axes | None = None) -> Axes:
    """One parameter and its 90% interval in each case; grey where it is not determined."""
    box = fits.problem.box
    check_name("parameter", name, box.names)
    ax, given, index = style.given_or_new(ax), box.free[name], box.names.index(name)
    found = {row: fit.finding for row, fit in enumerate(fits.cases) if fit.finding}
    rows = fits.table.iloc[list(found)].assign(
        _open=[bool(finding.undetermined[index]) for finding in found.values()]
    )
    named = len(rows) <= MOST_NAMED_CASES
    if not named:
        rows = rows.sort_values(name, ascending=False, kind="stable")
        rows = rows.iloc[style.spread_evenly(len(rows), MOST_INTERVALS)]
    ax.set_xscale("log" if given.log else "linear")
    _draw_intervals(ax, rows[[name, f"{name}_low", f"{name}_high"]], rows["_open"].to_numpy(bool))
    left, right = ax.get_xlim()
    for bound in (given.lower, given.upper):
        if left <= bound <= right:
            ax.axvline(bound, color=style.INK, linewidth=0.5, linestyle=(0, (2, 2)))
    pad = max(0.6, 0.02 * len(rows))
    ax.set(ylim=(len(rows) - 1 + pad, -pad), xlim=(left, right))
    ax.set_xlabel(style.literal(with_unit(name, given.unit), 44))
    labels = [style.literal(case, LONGEST_NAME) for case in rows["case"]] if named else []
    ax.set_yticks(range(len(labels)), labels)
    ax.set_ylabel("" if named else "Cases, by value")
    style.plain_ticks(ax.xaxis, 5)
    return ax


def measured_outputs(fits: Fits, *, curves: bool | None = None) -> list[str]:
    """The outputs that some fitted case measured: all, or only the curves, or only the numbers."""
    present = {
        name
        for fit in fits.cases
        for name, target in fit.case.targets.items()
        if fit.finding and curves in (None, target.is_curve)
    }
    return [name for name in fits.problem.tolerances if name in present]


def comparison(fits: Fits, output: str) -> Floats:
    """(3, points): what was measured of one output, fitted minus measured, and the tolerance."""
    parts = [
        (target.measured, target.difference(fit.finding.best.outputs[output]), target.tolerance)
        for fit in fits.cases
        if fit.finding and (target := fit.case.targets.get(output))
    ]
    return np.array([np.concatenate(part) for part in zip(*parts, strict=True)])


def check_name(kind: str, name: str, known: Collection[str]) -> None:
    if name not in known:
        choice = f" Choose from {listed(list(known), 12)}." if known else ""
        raise InputError(f'{kind} "{name}": there is none of that name to draw.{choice}')


def _draw_intervals(ax: Axes, values: pd.DataFrame, undetermined: np.ndarray) -> None:
    value, low, high = values.to_numpy(dtype=float).T
    place = np.arange(len(value), dtype=float)
    width = np.clip(60 / max(len(value), 1), 0.5, 2.2)
    for own, colour, pale in (
        (undetermined, style.GREY, "#dfe3e7"),
        (~undetermined, style.BLUE, "#a9c7e2"),
    ):
        bars = np.stack([[low[own], place[own]], [high[own], place[own]]]).transpose(2, 0, 1)
        ax.plot(*style.joined(list(bars)), color=pale, linewidth=width, solid_capstyle="butt")
        style.dots(ax, value[own], place[own], colour, markersize=1.3 + 1.2 * width, zorder=3)
