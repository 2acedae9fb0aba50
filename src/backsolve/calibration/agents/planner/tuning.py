"""Learning a kernel from the runs themselves, by its marginal likelihood."""

import numpy as np

from backsolve.arrays import Flags, Floats
from backsolve.calibration.agents.planner.algebra import descend, evidence_slope
from backsolve.calibration.agents.planner.kernel import LEVEL_VARIANCE, Kernel, Shares, rough

# What is believed beforehand. Each input's bending and slope has median 1 and a log spread of 1.
MEDIANS = Shares(offset=0.01, bending=0.01, slope=0.005, roughness=1e-4, noise=1e-5)
LOG_SPREADS = Shares(offset=2.5, bending=2.5, slope=2.5, roughness=4.0, noise=4.0)
# The median for an input that has been moved by itself, and never to any effect.
INERT = 0.03


def usual_kernel(inputs: int) -> Kernel:
    return Kernel(np.log([*[1.0] * (2 * inputs), *MEDIANS]))


class Evidence:
    """Runs from which to tune. values: (runs, columns), all of one scale."""

    def __init__(self, inputs: Floats, cases: Floats, values: Floats) -> None:
        self.inputs, self.values = inputs, values
        self._pairs = np.nonzero(cases[:, None] == cases)
        steps = inputs[self._pairs[0]] - inputs[self._pairs[1]]
        self._rough = rough(steps)
        self._usual = usual_kernel(inputs.shape[1]).logs
        self._usual[: -len(MEDIANS)] += np.log(INERT) * np.tile(self._inert(steps != 0), 2)

    def tune(self, kernel: Kernel | None, *, weight: float, steps: int) -> Kernel:
        """Move towards the most probable kernel. The columns count as `weight` outputs."""
        spreads = np.array([*[1.0] * (2 * self.inputs.shape[1]), *LOG_SPREADS])

        def slope(logs: Floats) -> Floats:
            away = (logs - self._usual) / spreads
            for part in np.split(away[: -len(MEDIANS)], 2):
                # A common factor is freer than the differences between inputs.
                part -= (1 - 0.5 / len(part)) * part.mean()
            heavy_tailed = away / np.sqrt(1 + away * away / 4)
            return weight * self.slope(Kernel(logs)) + heavy_tailed / spreads

        strides = np.where(spreads > 1, 0.6, 0.25)
        if len(self._rough) == len(self.inputs) ** 2:
            strides[-5:-2] = 0  # One case cannot show which part of it is its own.
        logs = descend(slope, kernel.logs if kernel else self._usual, steps, strides)
        return Kernel(np.clip(logs, -20, 5))

    def slope(self, kernel: Kernel) -> Floats:
        """The derivative of minus the log likelihood by the kernel's logs."""
        inputs, pairs, shares = self.inputs, self._pairs, kernel.shares
        smooth, falling, linear = kernel.terms(inputs, inputs)
        own = np.array([np.ones(len(self._rough)), smooth[pairs], linear[pairs], self._rough])
        covariance = smooth + linear
        covariance += LEVEL_VARIANCE
        covariance[pairs] += np.dot(shares[:-1], own)
        covariance.flat[:: len(inputs) + 1] += kernel.noise
        pull = evidence_slope(covariance, self.values)
        by_shares = np.append(own @ pull[pairs], pull.trace()) * shares
        falling *= pull
        falling[pairs] *= 1 + shares.bending
        spread = falling.sum(axis=1) @ inputs**2 - (inputs * (falling @ inputs)).sum(axis=0)
        pull[pairs] *= 1 + shares.slope
        by_slope = 2 * kernel.slope**2 * (inputs * (pull @ inputs)).sum(axis=0)
        return np.concatenate([-2 * kernel.bending**2 * spread, by_slope, by_shares])

    def _inert(self, moved: Flags) -> Flags:
        """moved: (pairs, inputs), in which inputs the two runs of each pair differ."""
        alone = moved.sum(axis=1) == 1
        first, second = (self.values[rows[alone]] for rows in self._pairs)
        changed = np.abs(first - second).max(axis=1) > 1e-7 * np.abs(self.values).max()
        return moved[alone].any(axis=0) & ~moved[alone][changed].any(axis=0)
