"""Figures of the ground, at true scale and with what the readings do not see faded."""

from typing import Any, TypeAlias

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.colors import Colormap, ListedColormap
from matplotlib.markers import CARETDOWN

from backsolve.arrays import Floats
from backsolve.errors import InputError
from backsolve.imaging.section import SEEN, Section
from backsolve.imaging.survey import REMOTE
from backsolve.reporting import style
from backsolve.reporting.sections.colours import BANDS, Scale, unit_symbol
from backsolve.reporting.wording import number

Span: TypeAlias = tuple[float, float]

SIZE = (9, 3.5)
# Without magma's black end, on which stations and the edge of the seen ground would be lost.
UNCERTAINTY_COLOURS = ListedColormap(colormaps["magma"](np.linspace(1, 0.25, 128)))
BARE_GROUND = "#ece6da"
MOST_VECTOR_CELLS = 12_000
MOST_RAYS = 2000
SHOWN_BELOW_FRAMED = 1.2
SHARE_OF_REACH = 0.8


def section(
    section: Section,
    *,
    ax: Axes | None = None,
    limits: Span | None = None,
    between: Span | None = None,
    depth_to: float | None = None,
    cmap: str = "viridis",
) -> Axes:
    """The section with its topography and stations.

    limits: the values at the ends of the colour scale. between: the stretch of line, in metres.
    depth_to: draw where the ground first passes this value, with its 90% range dotted.
    """
    view = _View(section, ax, between)
    scale = scale_of(section, limits)
    label = f"{section.physics.quantity.capitalize()} ({unit_symbol(section.physics.unit)})"
    view.fill(section.model, scale, cmap, label)
    if depth_to is not None:
        _draw_horizon(view.ax, section, depth_to)
    return view.finish()


def uncertainty(section: Section, *, ax: Axes | None = None, between: Span | None = None) -> Axes:
    """The upper 90% bound over the lower: 1 where the value is certain."""
    view = _View(section, ax, between)
    factors = uncertainty_factors(section)
    scale = Scale.spanning(factors[seen_cells(section)], log=True)
    scale = Scale(max(scale.low, 1), scale.high, log=True)
    view.fill(np.log(factors), scale, UNCERTAINTY_COLOURS, "High \N{DIVISION SIGN} low (ratio)")
    return view.finish()


def rays(section: Section, *, ax: Axes | None = None, between: Span | None = None) -> Axes:
    """The path of each first arrival through a refraction section."""
    if not hasattr(section.physics, "rays"):
        raise InputError(f"a {section.survey.kind} section has no rays. Draw its pseudosection.")
    view = _View(section, ax, between)
    view.ax.fill_between(view.x[:, 0], view.z[:, -1], view.z[:, 0], color=BARE_GROUND, linewidth=0)
    paths = section.physics.rays(section.model)
    paths = [paths[i] for i in style.spread_evenly(len(paths), MOST_RAYS)]
    # Translucent, so that the ground darkens where many cross.
    alpha = float(np.clip(10 / len(paths) ** 0.5, 0.2, 0.8))
    look: dict[str, Any] = {"linewidths": 0.4, "alpha": alpha, "zorder": 3.5, "rasterized": True}
    view.ax.add_collection(LineCollection(paths, colors=style.BLUE, **look), autolim=False)
    return view.finish()


def uncertainty_factors(section: Section) -> Floats:
    return (section.table["high"] / section.table["low"]).to_numpy().clip(1, 1e6)


def seen_cells(section: Section) -> np.ndarray:
    """Those that are seen, or all if none is."""
    seen = section.visibility >= SEEN
    return seen if seen.any() else ~seen


def framed_cells(section: Section) -> np.ndarray:
    """Those that are seen, and those well within the layout's reach.

    Resistive rock under a conductor shapes the readings although its own cells are barely seen.
    """
    reach = np.nan_to_num(section.physics.reach(), posinf=0)
    return seen_cells(section) | (section.grid.depth < SHARE_OF_REACH * reach[:, None]).ravel()


def scale_of(section: Section, limits: Span | None = None) -> Scale:
    log = section.survey.kind == "resistivity"
    if limits:
        return Scale(*limits, log)
    return Scale.spanning(np.exp(section.model[framed_cells(section)]), log=log)


def window(section: Section, between: Span | None = None) -> tuple[Span, Span, float]:
    """The distances and elevations to show, and how deep the drawing goes.

    They are the plain inversion's, so that it and the searched section can be compared by eye.
    """
    grid = section.plain.grid
    framed = framed_cells(section.plain).reshape(grid.shape).any(axis=0)
    depth = min(grid.depth_edges[-1], SHOWN_BELOW_FRAMED * grid.depth_edges[1:][framed].max())
    left, right = between or grid.x_edges[[0, -1]]
    ground = grid.elevation(np.clip(np.r_[grid.x_edges, grid.ground[:, 0]], left, right))
    sky = max(0.015 * (right - left), 0.03 * depth)
    return (left, right), (ground.min() - depth, ground.max() + sky), depth


class _View:
    """A mesh through the cells' centres that follows every bend of the ground."""

    def __init__(self, section: Section, ax: Axes | None, between: Span | None) -> None:
        self.section, self.ax = section, style.given_or_new(ax, SIZE)
        grid = section.grid
        across, heights, bottom = window(section, between)
        ends = np.clip(across, grid.x_edges[0], grid.x_edges[-1])
        if ends[0] >= ends[1]:
            raise InputError(
                f"between: got {between!r}, but the line runs from {number(grid.x_edges[0])} to "
                f"{number(grid.x_edges[-1])} m. Give a stretch of it, left end first."
            )
        x = np.unique(np.clip(np.r_[ends, grid.x, grid.ground[:, 0]], *ends))
        depth = np.unique(np.minimum(np.r_[0, grid.depth, bottom], bottom))
        self.x, self.depth = np.meshgrid(x, depth, indexing="ij")
        self.z = grid.elevation(self.x) - self.depth
        self.ax.set(xlim=across, ylim=heights, aspect="equal")

    def fill(self, logarithms: Floats, scale: Scale, cmap: str | Colormap, label: str) -> None:
        places = scale.place(np.exp(self._on_mesh(logarithms)))
        levels = np.linspace(0, 1, BANDS + 1)
        bands = self.ax.contourf(self.x, self.z, places, levels, cmap=cmap, extend="both")
        # Edges hide the hairlines that viewers leave between neighbouring bands.
        bands.set(edgecolor="face", linewidth=0.3, antialiased=True)
        bands.set_rasterized(self.section.grid.size > MOST_VECTOR_CELLS)
        scale.add_bar(self.ax, bands, label)

    def finish(self) -> Axes:
        ax, visibility = self.ax, self._on_mesh(self.section.visibility)
        if visibility.min() < SEEN < visibility.max():
            mesh = self.x, self.z, visibility
            ax.contourf(*mesh, [-1, SEEN], colors="white", alpha=0.72, zorder=3, antialiased=True)
            ax.contour(
                *mesh, [SEEN], colors=style.INK, linewidths=0.6, linestyles="dashed", zorder=3
            )
        ax.plot(self.x[:, -1], self.z[:, -1], color="white", linewidth=0.6, zorder=3)
        ax.plot(self.x[:, 0], self.z[:, 0], color=style.INK, linewidth=0.8, zorder=4)
        self._mark_stations()
        ax.set(xlabel="Distance (m)", ylabel="Elevation (m)")
        style.plain_ticks(ax.xaxis, 10)
        style.plain_ticks(ax.yaxis, int(np.clip(14 * ax.get_data_ratio(), 3, 7)))
        return ax

    def _on_mesh(self, cells: Floats) -> Floats:
        return self.section.grid.interpolate(cells, self.x, self.depth)

    def _mark_stations(self) -> None:
        survey = self.section.survey
        layout = survey.layout[survey.valid]
        marks: list[tuple[np.ndarray, int | str, str, float]]
        marks = [(layout, CARETDOWN, style.INK, 3.2)]
        if survey.kind == "refraction":
            marks = [(layout[:, 1], CARETDOWN, style.INK, 3.2), (layout[:, 0], "*", style.RED, 7.5)]
        for rows, marker, colour, size in marks:
            x, z = survey.stations[np.unique(rows[rows != REMOTE])].T
            shown = (x >= self.x[0, 0]) & (x <= self.x[-1, 0])
            size *= np.clip(60 / max(shown.sum(), 1), 0.45, 1)
            look = {"marker": marker, "markersize": size, "alpha": 1, "clip_on": False, "zorder": 5}
            style.dots(self.ax, x[shown], z[shown], colour, **look)


def _draw_horizon(ax: Axes, section: Section, value: float) -> None:
    horizon = section.depth_to(value)
    x, ground = horizon["x"], horizon["ground"]
    bottom = window(section)[2]
    for depth in (horizon["depth_low"], horizon["depth_high"]):
        ax.plot(x, ground - depth.where(depth <= bottom), ":", color="white", lw=1)
    line = ground - horizon["depth"].where(horizon["depth"] <= bottom)
    ax.plot(x, line, color="white", linewidth=2.4)
    label = f"{number(value, 6)} {unit_symbol(section.physics.unit)}"
    ax.plot(x, line, color=style.RED, linewidth=1.2, label=label)
