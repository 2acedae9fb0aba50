"""How alike two runs are expected to be, and learning that from the runs themselves."""

from dataclasses import dataclass

import numpy as np

from backsolve.arrays import Flags, Floats, Integers
from backsolve.calibration.agents.planner.algebra import descend, evidence_slope

LEVEL_VARIANCE = 10.0
# Log-normal beliefs, as (median, spread of the log).
BENDING, SLOPE = (0.7, 1.0), (1.0, 1.0)
OWN_OFFSET, OWN_BENDING, OWN_SLOPE, NOISE = (0.02, 2.5), (0.02, 2.5), (0.01, 2.5), (1e-5, 4.0)
LEAST_NOISE = 1e-8
HEAVY = 4.0


def matern(squares: Floats) -> tuple[Floats, Floats]:
    """The Matérn 5/2 correlation, and minus twice its derivative by the squared distance."""
    distance = np.sqrt(np.maximum(squares, 0))
    decay = np.exp(-distance)
    distance += 1
    distance *= decay
    decay *= squares
    return distance + decay / 3, distance / 3


@dataclass(frozen=True, eq=False)
class Kernel:
    """output = level + linear + smooth, shared by all cases, + the same again for each case alone.

    logs: of each input's bending, each input's slope, the three shares of a case, and the noise.
    Inputs are centred on zero.
    """

    logs: Floats

    @classmethod
    def usual(cls, inputs: int) -> "Kernel":
        beliefs = [*[BENDING] * inputs, *[SLOPE] * inputs]
        beliefs += [OWN_OFFSET, OWN_BENDING, OWN_SLOPE, NOISE]
        return cls(np.log([median for median, _ in beliefs]))

    def parts(self) -> tuple[Floats, Floats, Floats]:
        """Bending, slope and (own offset, own bending, own slope, noise)."""
        values, inputs = np.exp(self.logs), len(self.logs) // 2 - 2
        return values[:inputs], values[inputs:-4], values[-4:]

    def terms(self, left: Floats, right: Floats) -> tuple[Floats, Floats, Floats]:
        """The smooth term, its derivative as `matern` gives it, and the linear term."""
        bending, slope, _ = self.parts()
        a, b = left * bending, right * bending
        squares = (-2 * a) @ b.T
        squares += (a * a).sum(axis=1)[:, None]
        squares += (b * b).sum(axis=1)
        return *matern(squares), (left * slope**2) @ right.T

    def between(self, left: Floats, right: Floats, same_case: Flags) -> Floats:
        smooth, _, linear = self.terms(left, right)
        offset, own_bending, own_slope, _ = np.exp(self.logs[-4:])
        own = offset + own_bending * smooth + own_slope * linear
        return LEVEL_VARIANCE + smooth + linear + same_case * own

    @property
    def noise(self) -> float:
        return float(np.exp(self.logs[-1])) + LEAST_NOISE

    def among(self, inputs: Floats, cases: Floats) -> Floats:
        covariance = self.between(inputs, inputs, cases[:, None] == cases)
        covariance.flat[:: len(inputs) + 1] += self.noise
        return covariance

    def tuned(
        self,
        inputs: Floats,
        cases: Floats,
        values: Floats,
        *,
        weight: float,
        steps: int,
        around: "Kernel | None" = None,
    ) -> "Kernel":
        """Nearer the most probable kernel. The columns of `values` count as `weight` outputs."""
        pairs = np.nonzero(cases[:, None] == cases)
        size = inputs.shape[1]
        usual = (around or Kernel.usual(size)).logs
        spreads = [*[BENDING] * size, *[SLOPE] * size, OWN_OFFSET, OWN_BENDING, OWN_SLOPE, NOISE]
        precision = np.array([spread for _, spread in spreads]) ** -2.0

        def slope(logs: Floats) -> Floats:
            away = logs - usual
            for part in (away[:size], away[size:-4]):
                # A common factor is freer than the differences between inputs.
                part -= (1 - 0.5 / size) * part.mean()
            away = away / np.sqrt(1 + (away * away * precision) / HEAVY)
            return weight * Kernel(logs)._slope(inputs, pairs, values) + precision * away

        return Kernel(np.clip(descend(slope, self.logs, steps, 0.25), -20, 8))

    def _slope(self, inputs: Floats, pairs: tuple[Integers, ...], values: Floats) -> Floats:
        """The derivative of minus the log likelihood by `logs`. `pairs` are of the same case."""
        bending, slope, shares = self.parts()
        smooth, falling, linear = self.terms(inputs, inputs)
        own = np.array([np.ones(len(pairs[0])), smooth[pairs], linear[pairs]])
        covariance = smooth + linear
        covariance += LEVEL_VARIANCE
        covariance[pairs] += shares[:3] @ own
        covariance.flat[:: len(inputs) + 1] += self.noise
        pull = evidence_slope(covariance, values)
        by_shares = np.append(own @ pull[pairs], pull.trace()) * shares
        falling *= pull
        falling[pairs] *= 1 + shares[1]
        spread = falling.sum(axis=1) @ inputs**2 - (inputs * (falling @ inputs)).sum(axis=0)
        pull[pairs] *= 1 + shares[2]
        by_slope = 2 * slope**2 * (inputs * (pull @ inputs)).sum(axis=0)
        return np.concatenate([-2 * bending**2 * spread, by_slope, by_shares])
