"""What all the figures share: colours, ticks, and text that stays text."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.cm import ScalarMappable
from matplotlib.colorbar import Colorbar
from matplotlib.ticker import FuncFormatter, Locator, MaxNLocator, NullLocator
from matplotlib.transforms import ScaledTranslation, blended_transform_factory

from backsolve.arrays import Floats
from backsolve.reporting.wording import number, shortened

INK = "#1c2733"
BLUE = "#1f639a"
PALE_BLUE = "#d5e4f1"
AMBER = "#d98500"
RED = "#c0392b"
GREY = "#8c96a0"
# Beyond this many marks, a bitmap is smaller and quicker than vectors.
MOST_VECTOR_MARKS = 1500


def given_or_new(ax: Axes | None, size: tuple[float, float] = (5, 3.5)) -> Axes:
    if ax is not None:
        return ax
    from matplotlib import pyplot

    return pyplot.subplots(figsize=size, layout="constrained")[1]


def literal(text: object, length: int = 40) -> str:
    """A user's words, which Matplotlib must not read as mathematics."""
    return shortened(text, length).replace("$", r"\$")


def dots(ax: Axes, x: np.ndarray, y: np.ndarray, colour: str, **style: Any) -> None:
    """Markers that grow smaller and fainter as they grow many."""
    crowded = len(x) > 300
    defaults: dict[str, Any] = {
        "markersize": 2 if crowded else 3.5,
        "alpha": 0.55 if crowded else 0.9,
    }
    defaults |= {"marker": "o", "markeredgewidth": 0, "rasterized": len(x) > MOST_VECTOR_MARKS}
    if len(x):
        ax.plot(x, y, linestyle="", color=colour, **defaults | style)


def joined(lines: Sequence[Floats]) -> Floats:
    """(2, points): many (points, 2) lines as one with gaps, which is far quicker to draw."""
    gap = np.full((1, 2), np.nan)
    return np.concatenate([part for line in lines for part in (line, gap)] or [gap]).T


def spread_evenly(count: int, most: int) -> np.ndarray:
    """Up to `most` of the positions under `count`, the first and last among them."""
    return np.linspace(0, count - 1, min(count, most)).round().astype(int)


def round_factors(low: float, high: float, most: int) -> Floats:
    """Round numbers that are evenly spread on a logarithmic scale."""
    powers = 10.0 ** np.arange(np.floor(np.log10(low)), np.ceil(np.log10(high)) + 1)
    for steps in ((1, 1.5, 2, 3, 5, 7), (1, 2, 5), (1, 3), (1,)):
        ticks = np.outer(powers, steps).ravel()
        ticks = ticks[(ticks >= low * (1 - 1e-9)) & (ticks <= high * (1 + 1e-9))]
        if len(ticks) <= most:
            break
    if len(ticks) < 3 and high < 10 * low:
        ticks = np.asarray(MaxNLocator(most, steps=[1, 2, 5, 10]).tick_values(low, high))
        return ticks[(ticks >= low) & (ticks <= high)]
    return ticks[:: -(-len(ticks) // most) or 1]


class _RoundFactors(Locator):
    def __init__(self, most: int) -> None:
        self.most = most

    def __call__(self) -> list[float]:
        assert self.axis is not None
        low, high = sorted(self.axis.get_view_interval())
        return round_factors(low, high, self.most).tolist()


def plain_ticks(axis: Axis, most: int = 5, *, whole: bool = False) -> None:
    """A few round numbers, written out in full, on either kind of scale."""
    steps = [1, 2, 5, 10] if whole or most > 4 else [1, 2, 2.5, 5, 10]
    even = MaxNLocator(most, steps=steps, integer=whole, min_n_ticks=1 if whole else 2)
    axis.set_major_locator(_RoundFactors(most) if axis.get_scale() == "log" else even)
    axis.set_minor_locator(NullLocator())
    axis.set_major_formatter(FuncFormatter(lambda value, _: number(value, 9)))


def colour_bar(ax: Axes, colours: ScalarMappable, label: str, **options: Any) -> Colorbar:
    """To the right of the axes, at a size that does not depend on their shape."""
    inches = ax.figure.dpi_scale_trans
    edge = inches + ScaledTranslation(1, 0.5, ax.transAxes)  # type: ignore[arg-type]
    tall = ax.get_position().height * ax.figure.bbox.height / ax.figure.dpi
    if tall < 1.15:
        place = ax.inset_axes((0.12, -0.575, 0.11, 1.15), transform=edge)
    else:
        place = ax.inset_axes(
            (0.12, 0, 0.11, 1), transform=blended_transform_factory(edge, ax.transAxes)
        )
    bar = ax.figure.colorbar(colours, cax=place, label=label, **options)
    bar.outline.set_visible(False)  # type: ignore[operator]
    bar.minorticks_off()
    if bar.solids is not None:
        bar.solids.set(rasterized=False, edgecolor="face")
    return bar
