"""What a search minimises."""

from dataclasses import dataclass

import numpy as np

from backsolve.arrays import Floats
from backsolve.calibration.agents.planner.trail import Trail


@dataclass(frozen=True, eq=False)
class Objective:
    """``|weights * misses|² + sum(stiffness * (place - anchor)²)``.

    With `slack`, only the part of each target's misfit above that counts. The minimum is then zero
    exactly when the largest misfit can be brought down to `slack`.
    """

    trail: Trail
    weights: Floats
    stiffness: Floats
    anchor: Floats
    slack: float = 0.0

    def pulled(self, strength: float, towards: Floats) -> "Objective":
        """With a pull on the parameters that have no prior."""
        free = self.stiffness == 0
        stiffness = np.where(free, strength, self.stiffness)
        anchor = np.where(free, towards, self.anchor)
        return Objective(self.trail, self.weights, stiffness, anchor, self.slack)

    def residuals(self, misses: Floats) -> Floats:
        if not self.slack:
            return self.weights * misses
        return self.weights * misses * self._excess(misses)[self.trail.blocks]

    def cost(self, misses: Floats, place: Floats) -> float:
        residuals, away = self.residuals(misses), place - self.anchor
        return float(residuals @ residuals + self.stiffness @ (away * away))

    def costs(self, misses: Floats, places: Floats) -> Floats:
        if self.slack:
            return np.array([self.cost(*pair) for pair in zip(misses, places, strict=True)])
        return misses**2 @ self.weights**2 + (places - self.anchor) ** 2 @ self.stiffness

    def quadratic(self, misses: Floats, slopes: Floats, place: Floats) -> tuple[Floats, Floats]:
        """Half the Gauss-Newton Hessian and half the gradient."""
        weighted = self.weights[:, None] * slopes
        gradient = self.residuals(misses) @ weighted + self.stiffness * (place - self.anchor)
        if self.slack:
            weighted = weighted[self._excess(misses)[self.trail.blocks] > 0]
        hessian = weighted.T @ weighted
        hessian.flat[:: len(place) + 1] += self.stiffness
        return hessian, gradient

    def _excess(self, misses: Floats) -> Floats:
        """The share of each target's misfit that is above the slack."""
        return 1 - self.slack / np.maximum(self.trail.misfits(misses), self.slack)
