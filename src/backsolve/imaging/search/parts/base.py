"""A part is a few numbers, a way to draw them, and a prior on them."""

from abc import ABC, abstractmethod
from dataclasses import dataclass

import numpy as np

from backsolve.arrays import Floats
from backsolve.imaging.search.canvas import Canvas

_NUDGE = 1e-5


@dataclass(frozen=True, eq=False)
class Part(ABC):
    """values: what is fitted to the readings, under an independent Gaussian prior.

    traits: what shapes that prior (how rough, how tilted), fitted by the evidence. Each is
    standard normal beforehand, so that an effect the readings do not ask for fades away.
    """

    values: Floats
    traits: Floats

    @abstractmethod
    def draw(self, canvas: Canvas, values: Floats) -> Floats:
        """(sets, values) to pictures that broadcast to (sets, columns, layers)."""

    @abstractmethod
    def prior(self, canvas: Canvas, traits: Floats) -> tuple[Floats, Floats]:
        """The mean and standard deviation of each value."""

    def drawn_with_slopes(self, canvas: Canvas) -> tuple[Floats, Floats]:
        """The picture, and its derivative by each value."""
        nudges = _NUDGE * self.prior(canvas, np.zeros_like(self.traits))[1]
        pictures = self.draw(canvas, np.vstack([self.values, self.values + np.diag(nudges)]))
        return pictures[0], (pictures[1:] - pictures[0]) / nudges[:, None, None]

    def trait_effects(self, canvas: Canvas) -> Floats:
        """(values, traits): the derivative of each prior's log variance."""
        spread = self.prior(canvas, self.traits)[1]
        effects = np.empty((len(spread), len(self.traits)))
        for index, nudge in enumerate(_NUDGE * np.eye(len(self.traits))):
            effects[:, index] = np.log(self.prior(canvas, self.traits + nudge)[1] / spread)
        return 2 * effects / _NUDGE


def unpack(values: Floats) -> Floats:
    """(sets, values) as one (sets, 1, 1) array per value."""
    return values.T[:, :, None, None]


def waves(position: Floats, count: int) -> Floats:
    """(positions, count) cosines. They run past [0, 1], so as not to be flat at its ends."""
    phase = np.pi * np.clip(0.1 + 0.8 * position.ravel(), 0, 1)
    return np.sqrt(2) * np.cos(np.outer(phase, np.arange(count)))


def spectrum(squared_wavenumber: Floats, steepness: float) -> Floats:
    """The amplitudes of a Matérn field of unit variance."""
    amplitude = (1 + squared_wavenumber / steepness) ** (-steepness / 2) + 1e-6
    return amplitude / np.linalg.norm(amplitude)
