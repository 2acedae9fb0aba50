"""One colour scale for values of the ground, shared by the figures that are compared."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.ticker import MaxNLocator

from backsolve.arrays import Floats
from backsolve.errors import InputError
from backsolve.reporting.style import colour_bar, round_factors
from backsolve.reporting.wording import number

BANDS = 24
# A uniform earth should look uniform, not show its noise in every colour.
LEAST_CONTRAST = 1.5


def unit_symbol(unit: str) -> str:
    return unit.replace("ohm", "\N{GREEK CAPITAL LETTER OMEGA}")


@dataclass(frozen=True)
class Scale:
    low: float
    high: float
    log: bool

    def __post_init__(self) -> None:
        if not 0 < self.low < self.high < np.inf:
            raise InputError(
                f"limits: got ({self.low!r}, {self.high!r}). Give two positive values, lower first."
            )

    @classmethod
    def spanning(cls, values: Floats, *, log: bool) -> Self:
        """All but the most extreme few of the values."""
        low, high = np.quantile(values, [0.005, 0.995]) if len(values) else (1, 1)
        widening = np.sqrt(max(1, LEAST_CONTRAST * low / high))
        return cls(float(low / widening), float(high * widening), log)

    def place(self, values: Floats) -> Floats:
        """From 0 at `low` to 1 at `high`."""
        if self.log:
            return np.log(values / self.low) / np.log(self.high / self.low)
        return (values - self.low) / (self.high - self.low)

    def add_bar(self, ax: Axes, colours: ScalarMappable, label: str) -> None:
        """colours: of values that have been through `place`."""
        ticks = np.asarray(MaxNLocator(7, steps=[1, 2, 5, 10]).tick_values(self.low, self.high))
        ticks = round_factors(self.low, self.high, 7) if self.log else ticks
        ticks = ticks[(ticks >= self.low) & (ticks <= self.high)]
        bar = colour_bar(ax, colours, label, ticks=self.place(ticks))
        bar.set_ticklabels([number(tick, 6) for tick in ticks])
