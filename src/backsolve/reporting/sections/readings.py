"""Figures of the readings, and of how well a section explains them."""

from typing import Any, Literal, TypeAlias, get_args

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.colors import Normalize
from matplotlib.markers import MarkerStyle

from backsolve.arrays import Flags, Floats
from backsolve.errors import InputError
from backsolve.imaging.geometry import offsets
from backsolve.imaging.physics.resistivity.electrodes import median_depths
from backsolve.imaging.section import Section
from backsolve.imaging.survey import REMOTE, Survey
from backsolve.reporting import style
from backsolve.reporting.sections.colours import Scale, unit_symbol

Shown: TypeAlias = Literal["measured", "predicted"]

WIDE = (9, 3)
MOST_SHOTS = 20
WIDEST_RESIDUAL = 4


def pseudosection(
    source: Section | Survey, *, ax: Axes | None = None, show: Shown = "measured"
) -> Axes:
    """Apparent resistivity by each reading's midpoint and median depth of investigation."""
    survey = _survey_of(source, "resistivity")
    if show not in get_args(Shown) or (show == "predicted" and source is survey):
        raise InputError(f'show: got {show!r}. Give "measured" or, for a section, "predicted".')
    values = measured = _as_quoted(survey, survey.readings["value"].to_numpy())
    if isinstance(source, Section) and show == "predicted":
        values = _as_quoted(survey, source.verdict.predicted)
    ax = style.given_or_new(ax, WIDE)
    scale = Scale.spanning(measured[survey.valid & (measured > 0)], log=True)
    with np.errstate(divide="ignore"):
        colours = _map_readings(ax, survey, scale.place(values), "viridis", Normalize(0, 1))
    scale.add_bar(ax, colours, unit_symbol("Resistivity (ohm m)"))
    ax.set_title(f"{show.capitalize()} apparent resistivity")
    return ax


def travel_times(source: Section | Survey, *, ax: Axes | None = None) -> Axes:
    """Picks as dots and a section's predictions as lines, for up to twenty shots."""
    survey, ax = _survey_of(source, "refraction"), style.given_or_new(ax, WIDE)
    valid = np.flatnonzero(survey.valid)
    shot_x, geophone_x = survey.stations[survey.layout[valid], 0].T
    picks = 1000 * survey.readings["value"].to_numpy()[valid]
    shots = np.unique(shot_x)
    for place, shot in enumerate(shots[style.spread_evenly(len(shots), MOST_SHOTS)]):
        own = np.flatnonzero(shot_x == shot)
        own = own[geophone_x[own].argsort()]
        colour = (style.BLUE, style.AMBER, style.INK)[place % 3]
        style.dots(ax, geophone_x[own], picks[own], colour, markersize=2.4)
        if isinstance(source, Section):
            line = np.column_stack([geophone_x[own], 1000 * source.verdict.predicted[valid[own]]])
            sides = np.split(line, [np.searchsorted(line[:, 0], shot)])
            ax.plot(*style.joined(sides), color=colour, linewidth=0.7)
    ax.set(xlabel="Geophone position (m)", ylabel="First arrival (ms)", ylim=(0, None))
    return ax


def residual_map(section: Section, *, ax: Axes | None = None) -> Axes:
    """Measured minus predicted, laid out as the pseudosection is, or by geophone and shot."""
    ax = style.given_or_new(ax, WIDE)
    norm = Normalize(-WIDEST_RESIDUAL, WIDEST_RESIDUAL)
    colours = _map_readings(ax, section.survey, section.verdict.residuals, "coolwarm", norm)
    style.colour_bar(ax, colours, "Residual (errors)", extend="both")
    ax.set_title("Measured minus predicted")
    return ax


def predicted(section: Section, *, ax: Axes | None = None) -> Axes:
    """Predicted against measured readings. Rejected ones are crosses."""
    ax, survey, verdict = style.given_or_new(ax), section.survey, section.verdict
    measured = _as_quoted(survey, survey.readings["value"].to_numpy())
    modelled = _as_quoted(survey, verdict.predicted)
    scale, unit = ("linear", "ms") if survey.kind == "refraction" else ("log", unit_symbol("ohm m"))
    ax.set(xscale=scale, yscale=scale, xlabel=f"Measured ({unit})", ylabel=f"Predicted ({unit})")
    _scatter(ax, measured, modelled, verdict.kept, verdict.rejected)
    limits = [*ax.get_xlim(), *ax.get_ylim()]
    ends = 0.97 * min(limits), 1.03 * max(limits)  # even over a uniform earth, an axis has a length
    ax.plot(ends, ends, color=style.INK, linewidth=0.6)
    ax.set(xlim=ends, ylim=ends, title="Predicted against measured")
    return ax


def residuals(section: Section, *, ax: Axes | None = None) -> Axes:
    """A histogram of the kept residuals, with the bell curve that the errors imply."""
    ax = style.given_or_new(ax)
    values = section.verdict.residuals[section.verdict.kept]
    reach = max(WIDEST_RESIDUAL, np.ceil(np.quantile(np.abs(values), 0.99)))
    counts, edges = np.histogram(values.clip(-reach, reach), 32, (-reach, reach))
    ax.stairs(counts, edges, fill=True, color=style.BLUE, alpha=0.75, linewidth=0)
    x = np.linspace(-WIDEST_RESIDUAL, WIDEST_RESIDUAL, 81)
    bell = len(values) * (edges[1] - edges[0]) * np.exp(-(x**2) / 2) / np.sqrt(2 * np.pi)
    ax.plot(x, bell, color=style.INK, linewidth=0.8)
    ax.set(xlabel="Residual (errors)", ylabel="Readings (count)", title="Residuals")
    style.plain_ticks(ax.xaxis)
    style.plain_ticks(ax.yaxis, whole=True)
    return ax


def error_model(section: Section, *, ax: Axes | None = None) -> Axes:
    """Each reading's error, over the size of its residual."""
    ax, survey, kept = style.given_or_new(ax), section.survey, section.verdict.kept
    value, error = (survey.readings[name].to_numpy()[kept] for name in ("value", "error"))
    if survey.kind == "refraction":
        x, error = offsets(survey.stations, survey.layout[kept]), 1000 * error
        ax.set(xlabel="Offset (m)", ylabel="Size (ms)")
    else:
        x, error = np.abs(value), 100 * error / np.abs(value)
        ax.set(xscale="log", xlabel=unit_symbol("Resistance (ohm)"), ylabel="Size (% of reading)")
    sizes = np.abs(section.verdict.residuals[kept]) * error
    style.dots(ax, x, sizes, style.GREY, label="residual")
    style.dots(ax, x, error, style.AMBER, label="error", alpha=1)
    ax.set(ylim=(0, 1.35 * np.quantile([sizes, error], 0.995)), title="Error model")
    backing: dict[str, Any] = {"frameon": True, "edgecolor": "none", "framealpha": 0.9}
    ax.legend(loc="upper right", ncols=2, markerscale=1.8, handletextpad=0, **backing)
    style.plain_ticks(ax.xaxis, 4)
    style.plain_ticks(ax.yaxis)
    return ax


def _survey_of(source: Section | Survey, kind: str) -> Survey:
    survey = source.survey if isinstance(source, Section) else source
    if survey.kind != kind:
        other = "travel_times" if kind == "resistivity" else "pseudosection"
        raise InputError(f"this figure is for {kind}, not {survey.kind}. Use plot.{other}.")
    return survey


def _as_quoted(survey: Survey, values: Floats) -> Floats:
    """Milliseconds, or the size of the apparent resistivity over flat ground."""
    if survey.kind == "refraction":
        return 1000 * values
    return np.abs(values * survey.factors)


def _scatter(ax: Axes, x: Floats, y: Floats, kept: Flags, rejected: Flags) -> None:
    style.dots(ax, x[kept], y[kept], style.BLUE)
    style.dots(ax, x[rejected], y[rejected], style.RED, marker="x", markeredgewidth=0.7)
    style.plain_ticks(ax.xaxis)
    style.plain_ticks(ax.yaxis)


def _map_readings(
    ax: Axes, survey: Survey, values: Floats, cmap: str, norm: Normalize
) -> ScalarMappable:
    layout = survey.layout[survey.valid]
    places = np.where(layout == REMOTE, np.nan, survey.stations[layout, 0])
    if survey.kind == "refraction":
        y, x = places.T
        ax.set(xlabel="Geophone position (m)", ylabel="Shot position (m)")
    else:
        x = np.nanmean(places.reshape(-1, 2, 2), axis=2).mean(axis=1)
        y = median_depths(survey.take(survey.valid))
        ax.set(xlabel="Distance (m)", ylabel="Pseudo-depth (m)")
        ax.yaxis.set_inverted(True)
    line = np.nanmin(places), np.nanmax(places)
    # In points. Marks are as wide as a station's share of the line, and taller if rows are few.
    points = np.array(ax.bbox.size) * 72 / ax.figure.dpi
    shares = points / [len(np.unique(layout)), len(np.unique(y))]
    wide, tall = np.clip(np.maximum.accumulate(shares), 1.5, 7.5)
    marker = np.array([(-1, -1), (1, -1), (1, 1), (-1, 1)]) * [wide, tall]
    colours = ScalarMappable(norm, colormaps[cmap].resampled(33))
    faces = colours.to_rgba(values[survey.valid])
    ax.scatter(x, y, tall**2, faces, marker=MarkerStyle(marker), linewidths=0, rasterized=True)
    ax.update_datalim([(end, np.nanmin(y)) for end in line])
    ax.margins(0.01, 0.06)
    style.plain_ticks(ax.xaxis, 10)
    style.plain_ticks(ax.yaxis)
    return colours
