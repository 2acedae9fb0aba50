"""The linearised problem at one model, solved in a subspace that grows as it is needed.

Each new direction is the preconditioned gradient, as in conjugate gradients. The directions are
kept, so another smoothing or damping starts from all that was learned for the last. Time and
memory are in step with the Jacobian's entries.
"""

from typing import NamedTuple

import numpy as np
from scipy.linalg import eigh, lapack

from backsolve.arrays import Flags, Floats
from backsolve.imaging.local.products import Rows
from backsolve.imaging.local.roughness import Roughness
from backsolve.imaging.physics.base import Jacobian

MOST_DIRECTIONS = 120
# This share of `Rows.crowding` stands in for the readings in the preconditioner.
_CROWDING = 0.03
# A solve ends when a direction adds less than both of these shares: of the cost, and of the gain.
_COST_SHARE, _GAIN_SHARE = 0.003, 0.03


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
        self._jacobian, self._rows = jacobian, Rows.of(jacobian)
        self._weights = np.ones(count) if weights is None else weights
        self._residuals, self._roughness = residuals, roughness
        self._free = np.ones(size) if held is None else 1.0 - held
        self._crowding = _CROWDING * self._rows.crowding(self._weights, size)
        self._crowding += 1e12 * (1 - self._free)
        self._data_pull, self._rough_pull = self._pull(residuals), roughness @ offset
        self.misfit, self.roughness = float(residuals @ residuals), float(offset @ self._rough_pull)
        self._factor: Floats = np.zeros(0)
        self._factored_at = np.inf

        # Each direction x with J'Jx and Px; Jx; and J'J and P between the directions.
        self._count = 0
        self._directions, self._data_images, self._rough_images = np.empty(
            (3, MOST_DIRECTIONS, size)
        )
        self._responses = np.empty((MOST_DIRECTIONS, count))
        self._data_gram, self._rough_gram = np.empty((2, MOST_DIRECTIONS, MOST_DIRECTIONS))
        self._add(offset)

    def step(self, smoothing: float, damping: float = 0.0) -> Step:
        """`damping` times the roughness of the change is added to the cost."""
        cost = self.misfit + smoothing * self.roughness
        pull = self._data_pull - smoothing * self._rough_pull
        shares = self._solve(pull, smoothing + damping, cost)
        (left,), (roughness,) = self._outcomes(shares[None])
        return Step(shares @ self._directions[: self._count], left @ left, roughness)

    def trade_off(self, smoothings: Floats) -> tuple[Floats, Floats]:
        """The residuals and roughness at each smoothing, near those for which steps were taken."""
        k = self._count
        if not k:
            return self._outcomes(np.zeros((len(smoothings), 0)))
        rough = self._rough_gram[:k, :k]
        whole = self._data_gram[:k, :k] + self._factored_at * rough
        parts, axes = eigh(rough, whole, check_finite=False)
        data, pull = (self._directions[:k] @ v @ axes for v in (self._data_pull, self._rough_pull))
        rise = smoothings[:, None] - self._factored_at
        return self._outcomes((data - smoothings[:, None] * pull) / (1 + rise * parts) @ axes.T)

    def freedom(self, smoothing: float) -> float:
        """How many numbers the readings decide, from how much of a fixed noise is fitted."""
        noise = np.random.default_rng(0).choice([-1.0, 1.0], len(self._residuals))
        pull = self._pull(noise)
        shares = self._solve(pull, smoothing, np.inf)
        return float(shares @ self._directions[: self._count] @ pull)

    def _pull(self, residuals: Floats) -> Floats:
        return (self._weights * residuals).astype(self._jacobian.dtype) @ self._jacobian

    def _outcomes(self, shares: Floats) -> tuple[Floats, Floats]:
        k = self._count
        left = self._residuals - shares @ self._responses[:k]
        slope = 2 * self._directions[:k] @ self._rough_pull + shares @ self._rough_gram[:k, :k]
        return left, self.roughness + (slope * shares).sum(axis=1)

    def _solve(self, pull: Floats, stiffness: float, cost: float) -> Floats:
        """The share of each direction in the solution of ``(J'J + stiffness P) x = pull``."""
        if not 1 / 3 < stiffness / self._factored_at < 3:
            self._factor = self._roughness.factor(stiffness, self._crowding)
            self._factored_at = stiffness
        gains: list[float] = []
        while True:
            k = self._count
            projected = self._directions[:k] @ pull
            system = self._data_gram[:k, :k] + stiffness * self._rough_gram[:k, :k]
            shares = lapack.dposv(system, projected)[1] if k else projected
            gains.append(gain := float(shares @ projected))
            enough = min(_COST_SHARE * (cost - gain), _GAIN_SHARE * gain)
            if len(gains) > 2 and gain - gains[-3] <= 2 * enough:
                return shares
            left = (
                pull - shares @ self._data_images[:k] - stiffness * shares @ self._rough_images[:k]
            )
            direction = lapack.dpbtrs(self._factor, left * self._free, lower=True)[0]
            if direction @ left <= 1e-6 * gain or not self._add(direction):
                return shares

    def _add(self, direction: Floats) -> bool:
        k, known = self._count, self._directions[: self._count]
        direction = direction * self._free
        before = direction @ direction
        direction -= known @ direction @ known
        after = direction @ direction
        if k == MOST_DIRECTIONS or not after > 1e-10 * before:
            return False
        self._directions[k] = direction = direction / np.sqrt(after)
        self._responses[k], self._data_images[k] = self._rows.round_trip(self._weights, direction)
        self._rough_images[k] = self._roughness @ direction
        self._count = n = k + 1
        self._data_gram[k, :n] = self._data_gram[:n, k] = self._responses[:n] @ self._responses[k]
        self._rough_gram[k, :n] = self._rough_gram[:n, k] = (
            self._directions[:n] @ self._rough_images[k]
        )
        return True
