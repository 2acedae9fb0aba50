"""How far an earth's response is from the readings."""

from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array

from backsolve.arrays import Floats
from backsolve.imaging.physics.base import Jacobian, Physics

LARGEST_DENSE = 20_000_000


@dataclass(frozen=True, eq=False)
class Misfit:
    """Residuals ``weights * (observed - response)``. A weight is one over an error, or less."""

    physics: Physics
    observed: Floats
    weights: Floats

    def residuals(self, model: Floats) -> Floats:
        return self.weights * (self.observed - self.physics.response(model))

    def linearise(self, model: Floats) -> tuple[Floats, Jacobian]:
        """The residuals, and J such that a step lowers them by ``J @ step``.

        J is dense and in single precision, unless the line is long.
        """
        response, jacobian = self.physics.linearise(model)
        weights = self.weights.astype(jacobian.dtype)
        if not isinstance(jacobian, csr_array):
            jacobian *= weights[:, None]
        else:
            _scale_rows(jacobian, weights)
            if jacobian.shape[0] * jacobian.shape[1] <= LARGEST_DENSE:
                # The array's own `astype` would first sort every row.
                jacobian.data = jacobian.data.astype(np.float32, copy=False)
                jacobian = jacobian.toarray()
        return self.weights * (self.observed - response), jacobian


def _scale_rows(matrix: csr_array, factors: Floats) -> None:
    """In place and in parts, so that no second array of its size is needed."""
    for first in range(0, len(factors), 2000):
        starts = matrix.indptr[first : first + 2001]
        matrix.data[starts[0] : starts[-1]] *= factors[first : first + 2000].repeat(np.diff(starts))
