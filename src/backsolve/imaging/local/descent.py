"""Levenberg-Marquardt iterations on a misfit plus a roughness."""

import numpy as np

from backsolve.arrays import Floats
from backsolve.imaging.local.misfit import Misfit
from backsolve.imaging.local.roughness import Roughness
from backsolve.imaging.local.tangent import Tangent

_TRIES = 4
# No physics stays linear while a cell's logarithm changes by more than this.
_LONGEST_STRIDE = 2.0


class Descent:
    """A model on its way down. `misfit` and `roughness` may be replaced between iterations.

    >>> descent = Descent(misfit, start, reference, roughness)  # doctest: +SKIP
    >>> while descent.advance(smoothing) > 0.01: ...  # doctest: +SKIP
    """

    def __init__(
        self,
        misfit: Misfit,
        model: Floats,
        reference: Floats,
        roughness: Roughness,
        limits: tuple[float, float] = (-np.inf, np.inf),
    ) -> None:
        self.misfit, self.reference, self.roughness = misfit, reference, roughness
        self.limits = limits
        self.model = np.clip(model, *limits)
        self.response, self.jacobian = misfit.physics.linearise(self.model)
        self.damping, self.solves = 0.0, 1

    @property
    def residuals(self) -> Floats:
        return self.misfit.weights * (self.misfit.observed - self.response)

    def cost(self, smoothing: float) -> float:
        return self._cost(self.model, self.response, smoothing)

    def tangent(self, smoothing: float) -> Tangent:
        """The linearised problem. A cell that is pressed against a limit is held there."""
        offset, weights, held = self.model - self.reference, self.misfit.weights, None
        side = (self.model >= self.limits[1]).astype(int) - (self.model <= self.limits[0])
        if side.any():
            pull = (weights * self.residuals).astype(self.jacobian.dtype) @ self.jacobian
            held = side * (pull - smoothing * (self.roughness @ offset)) > 0
        return Tangent(
            self.jacobian, self.residuals, self.roughness, offset, weights=weights, held=held
        )

    def advance(
        self, smoothing: float, tangent: Tangent | None = None, *, tries: int = _TRIES
    ) -> float:
        """Take one step, and give the share by which the cost fell: 0 if no step lowered it."""
        tangent = tangent or self.tangent(smoothing)
        before = self.cost(smoothing)
        for _ in range(min(tries, _TRIES)):
            step = tangent.step(smoothing, self.damping)
            promised = before - step.misfit - smoothing * step.roughness
            if promised <= 1e-5 * before:
                break
            change = np.clip(step.change, -_LONGEST_STRIDE, _LONGEST_STRIDE)
            model = np.clip(self.model + change, *self.limits)
            response, jacobian = self.misfit.physics.linearise(model)
            self.solves += 1
            gain = before - self._cost(model, response, smoothing)
            if gain > 0.6 * promised:
                self.damping /= 4
            elif not gain > 0.3 * promised:
                # Enough to halve a step like this one, or more after a failure.
                halving = promised / self.roughness(step.change) / 4
                self.damping = max(3 * self.damping, halving if gain > 0 else 2 * halving)
            if gain > 0:
                self.model, self.response, self.jacobian = model, response, jacobian
                return gain / before
            del jacobian  # or a long line would hold three at once
        return 0.0

    def _cost(self, model: Floats, response: Floats, smoothing: float) -> float:
        residuals = self.misfit.weights * (self.misfit.observed - response)
        return float(residuals @ residuals) + smoothing * self.roughness(model - self.reference)
