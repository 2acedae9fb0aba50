"""What a search minimises."""

from dataclasses import dataclass, replace

import numpy as np

from backsolve.arrays import Floats
from backsolve.calibration.agents.inference.trail import Trail


@dataclass(frozen=True, eq=False)
class Objective:
    """``|weights * misses|² + sum(stiffness * (place - anchor)²)``.

    With `slack`, only the part of each target's misfit above that counts. The minimum is then zero
    exactly when the largest misfit can be brought down to `slack`.

    caution: (matrix, origin), which adds ``step' matrix step`` for the step from the origin.
    """

    trail: Trail
    weights: Floats
    stiffness: Floats
    anchor: Floats
    slack: float = 0.0
    caution: tuple[Floats, Floats] | None = None

    def pulled(self, strength: float, towards: Floats) -> "Objective":
        """With a pull on the parameters that have no prior."""
        free = self.stiffness == 0
        stiffness = np.where(free, strength, self.stiffness)
        return replace(self, stiffness=stiffness, anchor=np.where(free, towards, self.anchor))

    def wary(self, doubt: Floats, origin: Floats) -> "Objective":
        return replace(self, caution=(doubt, origin))

    def residuals(self, misses: Floats) -> Floats:
        if not self.slack:
            return self.weights * misses
        return self.weights * misses * self._excess(misses)[self.trail.blocks]

    def cost(self, misses: Floats, place: Floats) -> float:
        residuals, away = self.residuals(misses), place - self.anchor
        cost = residuals @ residuals + self.stiffness @ (away * away)
        if self.caution:
            doubt, origin = self.caution
            cost += (place - origin) @ doubt @ (place - origin)
        return float(cost)

    def costs(self, misses: Floats, places: Floats) -> Floats:
        if self.slack or self.caution:
            return np.array([self.cost(*pair) for pair in zip(misses, places, strict=True)])
        return misses**2 @ self.weights**2 + (places - self.anchor) ** 2 @ self.stiffness

    def of_run(self, index: int) -> float:
        return self.cost(self.trail.misses[index], self.trail.places[index])

    def least(self) -> int:
        """The index of the run that costs least."""
        return int(self.costs(self.trail.misses, self.trail.places).argmin())

    def quadratic(self, misses: Floats, slopes: Floats, place: Floats) -> tuple[Floats, Floats]:
        """Half the Gauss-Newton Hessian and half the gradient."""
        weighted = self.weights[:, None] * slopes
        gradient = self.residuals(misses) @ weighted + self.stiffness * (place - self.anchor)
        if self.slack:
            weighted = weighted[self._excess(misses)[self.trail.blocks] > 0]
        hessian = weighted.T @ weighted
        hessian.flat[:: len(place) + 1] += self.stiffness
        if self.caution:
            doubt, origin = self.caution
            hessian += doubt
            gradient += doubt @ (place - origin)
        return hessian, gradient

    def _excess(self, misses: Floats) -> Floats:
        """The share of each target's misfit that is above the slack."""
        return 1 - self.slack / np.maximum(self.trail.misfits(misses), self.slack)
