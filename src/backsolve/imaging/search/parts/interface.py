"""The top of a layer."""

from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Self

import numpy as np

from backsolve.arrays import Floats
from backsolve.imaging.search.canvas import Canvas
from backsolve.imaging.search.parts.base import Part, spectrum, waves

MOST_WAVES = 120
# The usual thickness of the change between two rocks, as a share of the reach, and its log spread.
SOFTNESS = 0.06, 1.0


@dataclass(frozen=True, eq=False)
class Interface(Part):
    """Covers everything below a curve.

    values: its mean depth, how far it ignores the topography, its dip, its undulations, and the
    log thickness of the change.
    traits: the size of the dip, and the size, wavelength and smoothness of the undulations.
    """

    @classmethod
    def along(cls, canvas: Canvas, depths: Floats | float) -> Self:
        """Through these depths, one per column."""
        basis, traits = np.pad(_basis(canvas), ((0, 0), (0, 1))), np.array([0.5, 0.5, 0.0, 0.0])
        mean, spread = cls(np.empty(0), traits).prior(canvas, traits)
        design = basis * spread / (0.1 * canvas.reach)
        offsets = (depths - basis @ mean) / (0.1 * canvas.reach)
        scaled = np.linalg.solve(design.T @ design + np.eye(len(mean)), design.T @ offsets)
        return cls(mean + spread * scaled, traits)

    def depths(self, canvas: Canvas) -> Floats:
        return self.curves(canvas, self.values[None])[0]

    def lowered(self, metres: float) -> Self:
        return replace(self, values=np.append(self.values[0] + metres, self.values[1:]))

    def curves(self, canvas: Canvas, values: Floats) -> Floats:
        """(sets, values) to depths, (sets, columns)."""
        return values[:, :-1] @ _basis(canvas).T

    def draw(self, canvas: Canvas, values: Floats) -> Floats:
        top, softness = self.curves(canvas, values), np.exp(values[:, _basis(canvas).shape[1]])
        return canvas.cover(top[:, :, None], np.inf, -np.inf, np.inf, softness)

    def prior(self, canvas: Canvas, traits: Floats) -> tuple[Floats, Floats]:
        dip, size, wavelength, smoothness = traits
        wavenumber = np.arange(1, _basis(canvas).shape[1] - 2) * canvas.reach / canvas.length
        undulations = spectrum((wavenumber * np.exp(0.8 * wavelength)) ** 2, 3 * np.exp(smoothness))
        trend = [0.35 * canvas.reach, 0.5, 0.05 * canvas.reach * np.exp(1.3 * dip)]
        spread = np.concatenate([trend, 0.025 * canvas.reach * np.exp(1.5 * size) * undulations])
        mean = np.zeros(len(spread))
        mean[:2] = 0.35 * canvas.reach, 0.3
        return np.append(mean, np.log(SOFTNESS[0] * canvas.reach)), np.append(spread, SOFTNESS[1])


@lru_cache(maxsize=4)
def _basis(canvas: Canvas) -> Floats:
    position = (canvas.x - canvas.middle) / canvas.length
    count = int(np.clip(0.5 * canvas.length / canvas.spacing, 6, MOST_WAVES))
    undulations = waves(position + 0.5, count)[:, 1:]
    return np.hstack([np.ones_like(position), canvas.relief, position, undulations])
