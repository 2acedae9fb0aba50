"""What every move and refinement of one search shares."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from backsolve.arrays import Floats
from backsolve.imaging.grid import Grid
from backsolve.imaging.local.inversion import Inversion
from backsolve.imaging.local.misfit import Misfit
from backsolve.imaging.local.roughness import Roughness
from backsolve.imaging.physics.base import Jacobian
from backsolve.imaging.search.canvas import Canvas

# Readings are never taken to be better than this share of their stated variance: what is fitted
# below it is more often a systematic error than the ground.
LEAST_NOISE = 0.7
# A grid goes somewhat deeper than its readings see.
REACH = 0.7


@dataclass(frozen=True, eq=False)
class Site:
    """plain, reference, roughness, smoothing: the local inversion's. visibility: per cell.

    Earths are fitted with `misfit`, on the local inversion's grid and the draft physics. They are
    checked and handed over with `fine_misfit`: accurate, on cells of half the size.
    offset: what is added to the residuals of `misfit` to make the two agree.
    """

    misfit: Misfit
    canvas: Canvas
    fine_misfit: Misfit
    fine_canvas: Canvas
    plain: Floats
    reference: Floats
    roughness: Roughness
    smoothing: float
    limits: tuple[float, float]
    visibility: Floats
    offset: Floats | float = 0.0

    @classmethod
    def of(cls, inversion: Inversion) -> Self:
        physics = inversion.misfit.physics
        grid = physics.grid
        fine = Grid(_halved(grid.x_edges), _halved(grid.depth_edges), grid.ground)
        visibility = inversion.visibility()
        level = float(np.average(inversion.model, weights=visibility + 1e-9))
        spacing = float(np.median(np.diff(grid.ground[:, 0])))
        reach = REACH * float(grid.depth_edges[-1])
        profile = inversion.reference.reshape(grid.shape).mean(axis=0)
        rise = float(np.interp(reach, grid.depth, profile) - profile[0])
        canvas = Canvas(grid, reach, spacing, level, rise)
        # A wild trial must not overflow the physics.
        lowest = max(inversion.limits[0], inversion.model.min() - 5)
        highest = min(inversion.limits[1], inversion.model.max() + 5)
        return cls(
            inversion.draft,
            canvas,
            replace(inversion.misfit, physics=type(physics)(physics.survey, fine)),
            replace(canvas, grid=fine, blur=1.1),
            inversion.model,
            inversion.reference,
            inversion.roughness,
            inversion.smoothing,
            (lowest, highest),
            visibility,
        )

    @property
    def readings(self) -> int:
        return len(self.misfit.observed)

    def clip(self, model: Floats) -> Floats:
        return np.clip(model, *self.limits)

    def linearise(self, model: Floats) -> tuple[Floats, Jacobian]:
        residuals, jacobian = self.misfit.linearise(model)
        return residuals + self.offset, jacobian

    def refined(self, model: Floats) -> Floats:
        """The same earth on the fine grid."""
        fine = self.fine_canvas
        return self.canvas.grid.interpolate(model, fine.x, fine.depth[None]).ravel()

    def coarsened(self, model: Floats) -> Floats:
        columns, layers = self.canvas.grid.shape
        return model.reshape(columns, 2, layers, 2).mean(axis=(1, 3)).ravel()

    def picture(self, model: Floats) -> Floats:
        return model.reshape(self.canvas.grid.shape)


def _halved(edges: Floats) -> Floats:
    return np.interp(np.arange(2 * len(edges) - 1) / 2, np.arange(len(edges)), edges)


def chi2_of(residuals: Floats) -> float:
    return float(residuals @ residuals) / len(residuals)


def noise_of(residuals: Floats) -> float:
    """The variance that a model leaves unexplained, in stated variances."""
    return max(chi2_of(residuals), LEAST_NOISE)


def surprise_of(residuals: Floats) -> float:
    """-2 log likelihood. The noise level is fitted too, so wrong errors do not decide a choice."""
    noise = noise_of(residuals)
    return float(residuals @ residuals / noise + len(residuals) * np.log(noise))
