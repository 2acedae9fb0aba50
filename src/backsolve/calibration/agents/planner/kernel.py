"""How alike two runs are expected to be."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from backsolve.arrays import Flags, Floats

LEVEL_VARIANCE = 10.0
LEAST_NOISE = 1e-8
ROUGHNESS_LENGTH = 0.3


class Shares(NamedTuple):
    """The variances of what belongs to one case alone, where the shared smooth term's is 1.

    roughness: of jumps and kinks. Without it, one jump would make the whole model look wiggly.
    """

    offset: float
    bending: float
    slope: float
    roughness: float
    noise: float


def matern(squares: Floats) -> tuple[Floats, Floats]:
    """The Matérn 5/2 correlation, and minus twice its derivative by the squared distance."""
    distance = np.sqrt(np.maximum(squares, 0))
    decay = np.exp(-distance)
    distance += 1
    distance *= decay
    decay *= squares
    return distance + decay / 3, distance / 3


def rough(steps: Floats) -> Floats:
    """The correlation of a quantity that jumps at random along the way."""
    return np.exp(-np.linalg.norm(steps, axis=1) / ROUGHNESS_LENGTH)


@dataclass(frozen=True, eq=False)
class Kernel:
    """output = level + linear + smooth, shared by all cases, + the same again for each case alone.

    logs: of each input's bending, each input's slope, and the `Shares`.
    Inputs are centred on zero.
    """

    logs: Floats

    @cached_property
    def shares(self) -> Shares:
        return Shares(*np.exp(self.logs[-len(Shares._fields) :]))

    @cached_property
    def bending(self) -> Floats:
        """One over each input's length scale."""
        return np.exp(self.logs[: (len(self.logs) - len(self.shares)) // 2])

    @cached_property
    def slope(self) -> Floats:
        return np.exp(self.logs[len(self.bending) : -len(self.shares)])

    @property
    def noise(self) -> float:
        """Never so little that rounding in the other terms would outweigh it."""
        return self.shares.noise + LEAST_NOISE * (1 + 0.1 * float(self.slope @ self.slope))

    def terms(self, left: Floats, right: Floats) -> tuple[Floats, Floats, Floats]:
        """The smooth term, its derivative as `matern` gives it, and the linear term."""
        a, b = left * self.bending, right * self.bending
        squares = (-2 * a) @ b.T
        squares += (a * a).sum(axis=1)[:, None]
        squares += (b * b).sum(axis=1)
        return *matern(squares), (left * self.slope**2) @ right.T

    def between(self, left: Floats, right: Floats, same_case: Flags) -> Floats:
        """Without the noise. same_case: (left, right)."""
        smooth, _, linear = self.terms(left, right)
        pairs, shares = np.nonzero(same_case), self.shares
        own = shares.offset + shares.bending * smooth[pairs] + shares.slope * linear[pairs]
        smooth += linear + LEVEL_VARIANCE
        smooth[pairs] += own + shares.roughness * rough(left[pairs[0]] - right[pairs[1]])
        return smooth

    def among(self, inputs: Floats, cases: Floats) -> Floats:
        covariance = self.between(inputs, inputs, cases[:, None] == cases)
        covariance.flat[:: len(inputs) + 1] += self.noise
        return covariance

    def within_case(self, left: Floats, right: Floats) -> Floats:
        """Between inputs of one case, without its roughness, which is not worth planning on."""
        (smooth, _, linear), shares = self.terms(left, right), self.shares
        varying = (1 + shares.bending) * smooth + (1 + shares.slope) * linear
        return LEVEL_VARIANCE + shares.offset + varying

    def of_gradient(self, at: Floats, inputs: Floats, same_case: Flags) -> tuple[Floats, Floats]:
        """The variances of a case's gradient at one input, and its covariance with the runs."""
        bending, slope, shares = self.bending**2, self.slope**2, self.shares
        steps = inputs - at
        falling = matern(steps**2 @ bending)[1] * (1 + shares.bending * same_case)
        with_runs = falling[:, None] * steps * bending
        with_runs += (1 + shares.slope * same_case)[:, None] * inputs * slope
        return (1 + shares.bending) * bending / 3 + (1 + shares.slope) * slope, with_runs
