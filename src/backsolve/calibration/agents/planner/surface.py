"""A Gaussian process for some outputs, to which a run is added in quadratic time."""

from collections.abc import Sequence

import numpy as np
from scipy.linalg import blas, lapack

from backsolve.arrays import Flags, Floats
from backsolve.calibration.agents.planner.algebra import cholesky, whiten
from backsolve.calibration.agents.planner.channel import Channel
from backsolve.calibration.agents.planner.experience import Memory
from backsolve.calibration.agents.planner.kernel import Kernel


class Surface:
    """Channels that share a kernel.

    rows: which memories hold all of its outputs.
    values: (rows, columns), as the channels give them.
    weights: (rows, columns); a prediction is its covariance with the rows, times these.
    """

    def __init__(
        self,
        channels: list[Channel],
        kernel: Kernel,
        rows: Sequence[int],
        inputs: Floats,
        cases: Floats,
        values: Floats,
    ) -> None:
        self.channels, self.kernel, self.rows = channels, kernel, np.array(rows)
        factor = cholesky(kernel.among(inputs[self.rows], cases[self.rows]))
        # Packed by rows, so that a new row goes on the end.
        self._packed = factor[np.tri(len(rows), dtype=bool)]
        self.values, self._whitened = values, whiten(factor, values)
        self.weights = blas.dtrsm(1.0, factor, self._whitened, lower=1, trans_a=1)

    @property
    def scale(self) -> float:
        """The variance that the kernel's 1 stands for."""
        return float(np.mean(self._whitened**2))

    def doubt(self, at: Floats, inputs: Floats, same_case: Flags, size: int) -> Floats:
        """The covariance of a column's gradient by the first `size` inputs, given the runs."""
        variances, with_runs = self.kernel.of_gradient(at, inputs[self.rows], same_case[self.rows])
        upper = lapack.dtpttr(len(self.rows), self._packed)[0]
        known = blas.dtrsm(1.0, upper, with_runs[:, :size], trans_a=1)
        return self.scale * (np.diag(variances[:size]) - known.T @ known)

    def add(self, memory: Memory, inputs: Floats, cases: Floats) -> None:
        """Learn from the memory whose inputs and case are the last of those given."""
        if any(channel.name not in memory.outputs for channel in self.channels):
            return
        values = np.hstack([c.columns(c.raw([memory]))[0] for c in self.channels])
        size, self.rows = len(self.rows), np.append(self.rows, len(inputs) - 1)
        shared = self.kernel.between(
            inputs[-1:], inputs[self.rows], cases[self.rows] == cases[-1:, None]
        )
        row = blas.dtpsv(size, self._packed, shared[0, :-1], trans=1)
        pivot = np.sqrt(max(shared[0, -1] - row @ row, 0) + self.kernel.noise)
        surprise = (values - row @ self._whitened) / pivot
        influence = np.append(-blas.dtpsv(size, self._packed, row), 1) / pivot
        self._packed = np.concatenate([self._packed, row, [pivot]])
        self.values = np.vstack([self.values, values])
        self._whitened = np.vstack([self._whitened, surprise])
        self.weights = np.vstack([self.weights, 0 * surprise]) + np.outer(influence, surprise)
