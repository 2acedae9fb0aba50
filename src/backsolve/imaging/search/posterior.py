"""What the readings say of a sketch's values, by Laplace's approximation."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
from scipy.linalg import lapack

from backsolve.arrays import Floats
from backsolve.imaging.physics.base import Jacobian
from backsolve.imaging.search.site import Site, noise_of, surprise_of
from backsolve.imaging.search.sketch import Sketch

LONGEST_TRAIT_STEP = 0.8


@dataclass(frozen=True, eq=False)
class Posterior:
    """Linearised about the sketch's values. Steps are in prior standard deviations.

    sensitivity: (readings, values). gram: its product with itself.
    trait_gain: about how much the last tuning of the traits took off the cost.
    """

    site: Site
    sketch: Sketch
    model: Floats
    residuals: Floats
    jacobian: Jacobian
    sensitivity: Floats
    gram: Floats
    trait_gain: float = 0.0

    @classmethod
    def about(
        cls, site: Site, sketch: Sketch, model: Floats, residuals: Floats, jacobian: Jacobian
    ) -> Self:
        sensitivity = (jacobian @ sketch.slopes(site.canvas).T).astype(float)
        gram = sensitivity.T @ sensitivity
        return cls(site, sketch, model, residuals, jacobian, sensitivity, gram)

    @classmethod
    def solved(cls, site: Site, sketch: Sketch) -> Self:
        """Costs one forward solve."""
        model = site.clip(sketch.draw(site.canvas, sketch.values[None])[0])
        return cls.about(site, sketch, model, *site.linearise(model))

    @cached_property
    def prior(self) -> tuple[Floats, Floats]:
        return self.sketch.prior(self.site.canvas)

    @property
    def spread(self) -> Floats:
        return self.prior[1]

    @cached_property
    def offsets(self) -> Floats:
        """The values, in standard deviations from the prior's mean."""
        return (self.sketch.values - self.prior[0]) / self.spread

    @cached_property
    def noise(self) -> float:
        return noise_of(self.residuals)

    @property
    def design(self) -> Floats:
        """The sensitivity, in standard deviations of the noise and of the prior."""
        return self.sensitivity * (self.spread / np.sqrt(self.noise))

    def factor(self, damping: float = 0.0) -> Floats:
        """The lower Cholesky factor of the damped precision."""
        precision = self.gram * np.outer(self.spread, self.spread / self.noise)
        precision.flat[:: len(precision) + 1] += 1 + damping + 1e-12 * precision.max()
        return np.asarray(lapack.dpotrf(precision.T, lower=True, overwrite_a=True)[0])

    @cached_property
    def root(self) -> Floats:
        """R with ``R.T @ R`` the covariance."""
        return np.asarray(lapack.dtrtri(self.factor(), lower=True, overwrite_c=True)[0])

    @cached_property
    def covariance(self) -> Floats:
        return self.root.T @ self.root

    def pull(self, residuals: Floats, offsets: Floats) -> Floats:
        """Half the downhill gradient of the cost."""
        return self.spread * (residuals @ self.sensitivity) / self.noise - offsets

    @cached_property
    def promise(self) -> float:
        """How much lower the cost would go if everything were linear."""
        return float(np.sum((self.root @ self.pull(self.residuals, self.offsets)) ** 2))

    @cached_property
    def cost(self) -> float:
        """-2 log evidence: the misfit, and the price of every value and trait that was tuned."""
        traits = self.sketch.traits
        occam = -2 * np.log(np.diag(self.root)).sum() + traits @ traits
        return float(surprise_of(self.residuals) + self.offsets @ self.offsets + occam)

    @property
    def freedom(self) -> float:
        """How many values the readings determine."""
        return float(len(self.root) - np.sum(self.root**2))

    def with_tuned_traits(self) -> Self:
        """One scoring step towards the traits of greatest evidence."""
        effects = self.sketch.trait_effects(self.site.canvas)
        optimum = self.offsets + self.covariance @ self.pull(self.residuals, self.offsets)
        resolution = np.eye(len(optimum)) - self.covariance
        # A prior must not close in faster than the values can follow.
        squares = np.maximum(optimum**2, self.offsets**2 / 2)
        slope = effects.T @ (squares - np.diag(resolution)) / 2 - self.sketch.traits
        # The mean of the expected and the observed information: either alone creeps one way.
        curvature = effects.T @ (resolution * (resolution + np.outer(optimum, optimum))) @ effects
        step = np.linalg.solve(curvature / 4 + np.eye(len(slope)), slope)
        traits = self.sketch.traits + np.clip(step, -LONGEST_TRAIT_STEP, LONGEST_TRAIT_STEP)
        sketch = self.sketch.with_numbers(self.sketch.values, np.clip(traits, -3, 3))
        gain = float(slope @ (sketch.traits - self.sketch.traits))
        return replace(self, sketch=sketch, trait_gain=gain)

    def corrected(self) -> Self:
        """With the residuals that the fine grid gives. Costs one forward solve."""
        site, sketch = self.site, self.sketch
        model = site.clip(sketch.draw(site.fine_canvas, sketch.values[None])[0])
        residuals = site.fine_misfit.residuals(model)
        site = replace(site, offset=site.offset + residuals - self.residuals)
        return replace(self, site=site, residuals=residuals)

    def draws(self, pairs: int, rng: np.random.Generator) -> Floats:
        """(2 pairs, values): plausible values, in mirrored pairs."""
        steps = rng.standard_normal((pairs, len(self.root))) @ self.root * self.spread
        return self.sketch.values + np.vstack([steps, -steps])
