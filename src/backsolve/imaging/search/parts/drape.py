"""The top of a layer, with a bed of even thickness lying on it."""

from dataclasses import dataclass

import numpy as np

from backsolve.arrays import Floats
from backsolve.imaging.search.canvas import Canvas
from backsolve.imaging.search.parts.fault import Fault
from backsolve.imaging.search.parts.interface import Interface


@dataclass(frozen=True, eq=False)
class Drape(Interface):
    """Two parallel boundaries for the price of one shape.

    values: an interface's, then the bed's log thickness, and where its value lies from the rock
    above (0) to the rock below (1).
    """

    @staticmethod
    def over(interface: Interface, thickness: float) -> "Drape":
        kind = DrapedFault if isinstance(interface, Fault) else Drape
        return kind(np.append(interface.values, [np.log(thickness), 0.5]), interface.traits)

    def curves(self, canvas: Canvas, values: Floats) -> Floats:
        return super().curves(canvas, values[:, :-2])

    def draw(self, canvas: Canvas, values: Floats) -> Floats:
        lifted, share = values.copy(), values[:, -1, None, None]
        lifted[:, 0] -= np.exp(values[:, -2])
        return share * super().draw(canvas, lifted) + (1 - share) * super().draw(canvas, values)

    def prior(self, canvas: Canvas, traits: Floats) -> tuple[Floats, Floats]:
        mean, spread = super().prior(canvas, traits)
        return np.append(mean, [np.log(0.15 * canvas.reach), 0.5]), np.append(spread, [0.6, 0.35])


@dataclass(frozen=True, eq=False)
class DrapedFault(Drape, Fault):
    """The bed is broken with the interface."""
