"""Smooth variation over the whole section."""

from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple, Self

import numpy as np

from backsolve.arrays import Floats, Integers
from backsolve.imaging.search.canvas import Canvas
from backsolve.imaging.search.parts.base import Part, spectrum, waves

WAVES_DOWN = 11
MOST_WAVES_ALONG = 48


@dataclass(frozen=True, eq=False)
class Texture(Part):
    """Adds a Gaussian random field, as a sum of waves.

    traits: its strength, its correlation lengths along and down, and its smoothness.
    """

    @classmethod
    def blank(cls, canvas: Canvas) -> Self:
        return cls(np.zeros(len(_modes(canvas).along)), np.zeros(4))

    @classmethod
    def resembling(cls, canvas: Canvas, picture: Floats) -> Self:
        """Close to a (columns, layers) picture, down to the reach."""
        traits = np.array([np.log(picture.std() / 0.15 + 0.1) / 1.3, 0, 0, 0])
        spread = cls.blank(canvas).prior(canvas, traits)[1]
        design = _modes(canvas).pictures.reshape(len(spread), -1) * spread[:, None] / 0.3
        gram = design @ design.T + np.eye(len(spread))
        return cls(spread * np.linalg.solve(gram, design @ picture.ravel() / 0.3), traits)

    def draw(self, canvas: Canvas, values: Floats) -> Floats:
        return np.tensordot(values.astype(np.float32), _modes(canvas).pictures, axes=1)

    def drawn_with_slopes(self, canvas: Canvas) -> tuple[Floats, Floats]:
        return self.draw(canvas, self.values[None])[0], _modes(canvas).pictures

    def prior(self, canvas: Canvas, traits: Floats) -> tuple[Floats, Floats]:
        strength, width, height, smoothness = traits
        modes = _modes(canvas)
        along = modes.along * canvas.reach / canvas.length * 1.5 * np.exp(0.8 * width)
        down = modes.down * 0.4 * np.exp(0.6 * height)
        amplitudes = spectrum(along**2 + down**2, 3 * np.exp(0.7 * smoothness))
        return np.zeros(len(amplitudes)), 0.15 * np.exp(1.3 * strength) * amplitudes


class _Modes(NamedTuple):
    along: Integers
    down: Integers
    pictures: Floats


@lru_cache(maxsize=4)
def _modes(canvas: Canvas) -> _Modes:
    count = int(np.clip(0.8 * canvas.length / canvas.spacing, 8, MOST_WAVES_ALONG))
    # Readings that resolve fine detail along the line resolve little of it in depth.
    shares = np.add.outer(np.arange(count) / count, np.arange(WAVES_DOWN) / WAVES_DOWN)
    along, down = np.nonzero(shares < 1)
    across = waves((canvas.x - canvas.middle) / canvas.length + 0.5, count)
    downwards = waves(np.log1p(2 * canvas.depth / canvas.reach) / np.log(3.6), WAVES_DOWN)
    pictures = across.T[along, :, None] * downwards.T[down, None, :] / 2
    return _Modes(along, down, pictures.astype(np.float32))
