"""Figures of what the search did and learned."""

from typing import Any

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes

from backsolve.errors import InputError
from backsolve.imaging.history import History
from backsolve.imaging.section import Section
from backsolve.reporting import style

MOST_LABELS = 48
SHADES = colormaps["Blues"].resampled(32)
SLANTED: dict[str, Any] = {
    "rotation": 60,
    "ha": "right",
    "rotation_mode": "anchor",
    "size": "small",
}


def search_history(section: Section, *, ax: Axes | None = None) -> Axes:
    """The cost of every model tried. Those that later models were built on stand out."""
    trials, ax = _history_of(section).trials, style.given_or_new(ax)
    solves = np.cumsum([trial.solves for trial in trials])
    costs = np.array([trial.cost for trial in trials])
    chosen = np.array([trial.chosen for trial in trials], dtype=bool)
    ax.set(xlabel="Forward solves (count)", ylabel="Cost (misfit plus complexity)")
    if not np.isfinite(costs).any():
        return ax
    ax.set_yscale("log" if np.nanmin(costs) > 0 else "linear")
    style.dots(ax, solves[~chosen], costs[~chosen], style.GREY, label="tried")
    style.dots(ax, solves[chosen], costs[chosen], style.AMBER, label="built on", zorder=3)
    ax.step(solves, np.fmin.accumulate(costs), where="post", color=style.BLUE, label="best so far")
    ax.legend(loc="lower right", bbox_to_anchor=(1, 1), ncols=3, borderaxespad=0)
    style.plain_ticks(ax.xaxis, 10, whole=True)
    style.plain_ticks(ax.yaxis)
    return ax


def q_table(section: Section, *, ax: Axes | None = None) -> Axes:
    """What each move is expected to gain in each state, as the search left it.

    A dot marks a state's highest value.
    """
    history, ax = _history_of(section), style.given_or_new(ax, (9, 4))
    values, (states, moves) = history.q_values, history.q_values.shape
    if not values.size:  # the budget did not allow one round
        return ax
    cells = ax.imshow(values.T, cmap=SHADES, aspect="auto", interpolation="none")
    preferring = np.flatnonzero((values == values.max(axis=1, keepdims=True)).sum(axis=1) == 1)
    best = values.argmax(axis=1)[preferring]
    style.dots(ax, preferring, best, style.AMBER, markeredgecolor="white", markeredgewidth=0.5)
    for axis, names, look in ((ax.xaxis, history.states, SLANTED), (ax.yaxis, history.actions, {})):
        shown = style.spread_evenly(len(names), MOST_LABELS)
        axis.set_ticks(shown, [style.literal(names[i], 24) for i in shown], **look)
    ax.set(xlabel="State", ylabel="Action", xlim=(-0.5, states - 0.5), ylim=(moves - 0.5, -0.5))
    ax.tick_params(bottom=False, left=False)
    ax.spines[:].set_visible(False)
    style.plain_ticks(style.colour_bar(ax, cells, "Value (reward)").ax.yaxis)
    return ax


def _history_of(section: Section) -> History:
    if section.history is None:
        raise InputError(f'method "{section.method}" makes no search. Invert with method="search".')
    return section.history
