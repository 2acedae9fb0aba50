"""Figures the width of a printed page, laid out by arithmetic since layout passes are slow."""

import io
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from threading import RLock
from typing import Any, TypeAlias

import matplotlib
from matplotlib import rcsetup
from matplotlib.figure import Figure

from backsolve.reporting.style import AMBER, BLUE, GREY, INK, RED

Panel: TypeAlias = Callable[..., object]

WIDTH = 7.2
# Matplotlib's settings belong to the process, and lines may be inverted in threads.
_SETTINGS_LOCK = RLock()
HOUSE_STYLE = {
    "font.size": 8,
    "font.sans-serif": ["Arial", "Helvetica", "Liberation Sans", "DejaVu Sans"],
    "text.color": INK,
    "axes.edgecolor": GREY,
    "axes.labelcolor": INK,
    "axes.linewidth": 0.6,
    "axes.prop_cycle": rcsetup.cycler(color=[BLUE, AMBER, "#2a8068", RED, "#7d5ba6", GREY]),
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.titlelocation": "left",
    "axes.titlesize": 8,
    "axes.titleweight": "bold",
    "axes.titley": 1.0,
    "axes.unicode_minus": False,
    "lines.linewidth": 1.2,
    "legend.frameon": False,
    "legend.fontsize": 7.5,
    "legend.handlelength": 1.6,
    "legend.handletextpad": 0.5,
    "legend.columnspacing": 1.3,
    "svg.fonttype": "none",
    "svg.hashsalt": "backsolve",
    **{
        f"{axis}tick.{key}": value
        for axis in "xy"
        for key, value in {
            "color": GREY,
            "labelcolor": INK,
            "labelsize": 7.5,
            "major.size": 2.5,
            "major.width": 0.6,
            "major.pad": 2.5,
        }.items()
    },
}


@dataclass(frozen=True)
class Margins:
    """Inches around each panel."""

    left: float = 0.58
    right: float = 0.14
    top: float = 0.26
    bottom: float = 0.42


@dataclass(frozen=True)
class Sheet:
    """Panels in rows. Each is called with ``ax=``, and is `height` inches without its margins."""

    panels: Sequence[Panel]
    height: float
    columns: int = 1
    margins: Margins = Margins()

    def svg(self) -> bytes:
        return self.render("svg")[0]

    def render(self, *formats: str) -> list[bytes]:
        with _house_style():
            figure = self._figure()
            return [_saved(figure, suffix) for suffix in formats]

    def _figure(self) -> Figure:
        margins, rows = self.margins, -(-len(self.panels) // self.columns)
        across, down = WIDTH / self.columns, self.height + margins.top + margins.bottom
        figure = Figure(figsize=(WIDTH, rows * down))
        width = (across - margins.left - margins.right) / WIDTH
        for place, panel in enumerate(self.panels):
            row, column = divmod(place, self.columns)
            left = (column * across + margins.left) / WIDTH
            bottom = 1 - (row + 1 - margins.bottom / down) / rows
            panel(ax=figure.add_axes((left, bottom, width, self.height / down / rows)))
        return figure


@contextmanager
def _house_style() -> Iterator[None]:
    with _SETTINGS_LOCK, matplotlib.rc_context(), warnings.catch_warnings():
        # The browser sets the text, in whatever font has the characters.
        warnings.filterwarnings("ignore", "Glyph .* missing from|Matplotlib currently does not")
        matplotlib.rcdefaults()
        matplotlib.rcParams.update(HOUSE_STYLE)  # type: ignore[arg-type]
        yield


def _saved(figure: Figure, suffix: str) -> bytes:
    options: dict[str, dict[str, Any]] = {
        "png": {"dpi": 300, "pil_kwargs": {"compress_level": 2}},
        "svg": {"dpi": 200, "metadata": dict.fromkeys(["Date", "Creator", "Format", "Type"])},
    }
    file = io.BytesIO()
    figure.savefig(file, format=suffix, **options[suffix])
    return file.getvalue()
