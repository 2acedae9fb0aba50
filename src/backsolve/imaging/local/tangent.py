"""The linearised problem at one model, solved in a subspace that grows as it is needed.

The directions are kept, so another smoothing or damping starts from all that was learned for the
last. Time and memory are in step with the Jacobian's entries.
"""

from typing import NamedTuple

import numpy as np
from scipy.linalg import lapack

from backsolve.arrays import Flags, Floats
from backsolve.imaging.local import subspace
from backsolve.imaging.local.products import Rows
from backsolve.imaging.local.roughness import Roughness
from backsolve.imaging.physics.base import Jacobian

# This share of `Rows.crowding` stands in for the readings in the preconditioner.
_CROWDING = 0.03


class Step(NamedTuple):
    """A change of the model, and the squared residuals and the roughness that it promises."""

    change: Floats
    misfit: float
    roughness: float


class Tangent:
    """Minimises ``|residuals - W J change|**2 + smoothing * roughness(offset + change)``.

    offset: the model less its reference. weights: W, if the Jacobian's rows lack them.
    held: cells that must not change.
    """

    def __init__(
        self,
        jacobian: Jacobian,
        residuals: Floats,
        roughness: Roughness,
        offset: Floats,
        *,
        weights: Floats | None = None,
        held: Flags | None = None,
    ) -> None:
        count, size = jacobian.shape
        self._jacobian, self._residuals, self._roughness = jacobian, residuals, roughness
        rows = Rows.of(jacobian)
        weights = np.ones(count) if weights is None else np.array(weights, dtype=float)
        free = np.ones(size) if held is None else 1.0 - held
        self._system = subspace.System(rows, weights, roughness.bands, free)
        self._crowding = _CROWDING * rows.crowding(weights, size) + 1e12 * (1 - free)
        self._data_pull, self._rough_pull = self._pull(residuals), roughness @ offset
        self.misfit, self.roughness = float(residuals @ residuals), float(offset @ self._rough_pull)
        self._factor: Floats = np.zeros(0)
        self._factored_at = np.inf
        self._space = subspace.Subspace.empty(count, size)
        self._count = int(subspace.extend(self._space, 0, self._system, np.array(offset, float)))

    def step(self, smoothing: float, damping: float = 0.0) -> Step:
        """`damping` times the roughness of the change is added to the cost."""
        cost = self.misfit + smoothing * self.roughness
        pull = self._data_pull - smoothing * self._rough_pull
        shares = self._solve(pull, smoothing + damping, cost)
        (left,), (roughness,) = self._outcomes(shares[None])
        return Step(shares @ self._space.directions[: self._count], left @ left, roughness)

    def trade_off(self, smoothings: Floats) -> tuple[Floats, Floats]:
        """The residuals and roughness at each smoothing, near those for which steps were taken."""
        k = self._count
        if not k:
            return self._outcomes(np.zeros((len(smoothings), 0)))
        rough = self._space.rough_gram[:k, :k]
        whole = self._space.data_gram[:k, :k] + self._factored_at * rough
        parts, axes, _ = lapack.dsygvd(rough, whole)
        data, pull = (
            self._space.directions[:k] @ v @ axes for v in (self._data_pull, self._rough_pull)
        )
        rise = smoothings[:, None] - self._factored_at
        return self._outcomes((data - smoothings[:, None] * pull) / (1 + rise * parts) @ axes.T)

    def freedom(self, smoothing: float) -> float:
        """How many numbers the readings decide, from how much of a fixed noise is fitted."""
        noise = np.random.default_rng(0).choice([-1.0, 1.0], len(self._residuals))
        pull = self._pull(noise)
        shares = self._solve(pull, smoothing, np.inf)
        return float(shares @ self._space.directions[: self._count] @ pull)

    def _pull(self, residuals: Floats) -> Floats:
        return (self._system.weights * residuals).astype(self._jacobian.dtype) @ self._jacobian

    def _outcomes(self, shares: Floats) -> tuple[Floats, Floats]:
        k = self._count
        left = self._residuals - shares @ self._space.responses[:k]
        slope = (
            2 * self._space.directions[:k] @ self._rough_pull
            + shares @ self._space.rough_gram[:k, :k]
        )
        return left, self.roughness + (slope * shares).sum(axis=1)

    def _solve(self, pull: Floats, stiffness: float, cost: float) -> Floats:
        """The share of each direction in the solution of ``(J'J + stiffness P) x = pull``."""
        if not 1 / 3 < stiffness / self._factored_at < 3:
            self._factor = self._roughness.factor(stiffness, self._crowding)
            self._factored_at = stiffness
        problem = self._factor.T, pull.astype(float), float(stiffness), float(cost)
        shares = subspace.solve(self._space, self._count, self._system, *problem)
        self._count = len(shares)
        return shares
