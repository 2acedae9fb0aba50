"""A model of one case near its best run, which stays accurate however small the steps get."""

import numpy as np

from backsolve.arrays import Floats
from backsolve.calibration.agents.planner.algebra import (
    cholesky,
    descend,
    evidence_slope,
    solve,
    whiten,
)

USUAL_RATE = 2.0
USUAL_ROUGHNESS = 1e-3
RATE_SPREAD = 1.5
# Roughness grows as the squared distance to this power: between a kink's and a bend's.
POWER = 1.5
# The variances of the second, third and fourth orders, where the first's is 1.
C2, C3, C4 = 1 / 2, 1 / 6, 1 / 24
TUNING_STEPS = 4


def usual_logs(size: int) -> Floats:
    return np.log([*[USUAL_RATE] * size, USUAL_ROUGHNESS, 1e-12])


class Taylor:
    """A Bayesian Taylor series about a centre, given the `steps` from it to other runs.

    Terms up to the third order have Gaussian coefficients. The rest counts as noise that grows
    with distance, so far runs fade by themselves and none has to be thrown away.

    logs: of the rate at which each parameter changes things, the roughness and the noise.
    """

    def __init__(self, steps: Floats, logs: Floats) -> None:
        self.steps, self.logs = steps, logs
        self.rates = np.exp(logs[:-2])
        self.roughness, self.noise = np.exp(logs[-2:])
        self._scaled = steps * self.rates
        self._products = self._scaled @ self._scaled.T
        self.covariance = _series(self._products) + self.noise
        self.covariance.flat[:: len(steps) + 1] += self._remainder(self._products.diagonal())
        self._factor: Floats | None = None

    @property
    def factor(self) -> Floats:
        if self._factor is None:
            self._factor = cholesky(self.covariance)
        return self._factor

    def _remainder(self, squares: Floats) -> Floats:
        return self.noise + 1e-13 * squares + self.roughness * squares**POWER + C4 * squares**4

    def tuned(self, changes: Floats) -> "Taylor":
        """With `logs` nearer those under which the `changes` are most likely."""
        usual = usual_logs(self.steps.shape[1])

        def slope(logs: Floats) -> Floats:
            # Priors: heavy-tailed on the rates, loose on the roughness, and against noise.
            away = logs - usual
            away[:-2] /= RATE_SPREAD**2 * np.sqrt(1 + (away[:-2] / (2 * RATE_SPREAD)) ** 2)
            away[-2:] = away[-2] / 16, 0.1
            return 2 * Taylor(self.steps, logs)._slope(changes) + away

        logs = descend(slope, self.logs, TUNING_STEPS, 0.3)
        # The noise may have dozens of orders to cross, but is idle far below the shortest step.
        logs[-1] += 2 * (logs[-1] - self.logs[-1])
        nearest = np.log(self._products.diagonal().min() + 1e-200)
        logs[-1] = max(logs[-1], 2 * min(nearest, 0) - 8)
        return Taylor(self.steps, np.clip(logs, [*[-6] * (len(logs) - 1), -400], 30))

    def _slope(self, changes: Floats) -> Floats:
        pull = evidence_slope(self.covariance, changes)
        squares, own = self._products.diagonal(), pull.diagonal()
        rough = self.roughness * squares ** (POWER - 1)
        by_remainder = (own * (POWER * rough + 4 * C4 * squares**3)) @ self._scaled**2
        by_series = (self._scaled * ((pull * _rise(self._products)) @ self._scaled)).sum(axis=0)
        by_noise = self.noise * (pull.sum() + own.sum())
        return np.append(2 * (by_series + by_remainder), [own @ (rough * squares), by_noise])

    def weights(self, changes: Floats) -> Floats:
        return solve(self.factor, changes)

    def at(self, step: Floats, weights: Floats) -> tuple[Floats, Floats]:
        """The change (m,) that `step` brings, and the Jacobian (m, n) there."""
        products = self._scaled @ (step * self.rates)
        slopes = weights.T @ (_rise(products)[:, None] * self._scaled)
        return _series(products) @ weights, slopes * self.rates

    def doubt(self) -> Floats:
        """The covariance of a gradient at the centre, per unit of scale, in scaled steps."""
        known = whiten(self.factor, self._scaled)
        return np.eye(len(self.rates)) - known.T @ known

    def is_blind_along(self, step: Floats) -> bool:
        """Whether a step would err more for the doubt about its slope than for bending."""
        scaled = step * self.rates
        return bool(scaled @ self.doubt() @ scaled > (scaled @ scaled) ** 2)

    def news(self, steps: Floats) -> Floats:
        """(steps, n): a run after each step would take its row's outer product from the doubt."""
        scaled = steps * self.rates
        squares = (scaled * scaled).sum(axis=1)
        shared = whiten(self.factor, _series(self._scaled @ scaled.T) + self.noise)
        unknown = np.maximum(_series(squares) + self.noise - (shared * shared).sum(axis=0), 0)
        fresh = scaled - shared.T @ whiten(self.factor, self._scaled)
        return fresh / np.sqrt(unknown + self._remainder(squares) + 1e-300)[:, None]

    def energy(self, changes: Floats) -> float:
        """The number of runs times the scale, summed over the columns of `changes`."""
        return float(np.sum(whiten(self.factor, changes) ** 2))


def _series(products: Floats) -> Floats:
    return products * (1 + products * (C2 + C3 * products))


def _rise(products: Floats) -> Floats:
    return 1 + products * (2 * C2 + 3 * C3 * products)
