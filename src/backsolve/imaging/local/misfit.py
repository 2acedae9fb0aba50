"""How far an earth's response is from the readings."""

from dataclasses import dataclass

from scipy.sparse import csr_array, diags_array

from backsolve.arrays import Floats
from backsolve.imaging.physics.base import Jacobian, Physics


@dataclass(frozen=True, eq=False)
class Misfit:
    """Residuals ``weights * (observed - response)``. A weight is one over an error, or less."""

    physics: Physics
    observed: Floats
    weights: Floats

    def residuals(self, model: Floats) -> Floats:
        return self.weights * (self.observed - self.physics.response(model))

    def linearise(self, model: Floats) -> tuple[Floats, Jacobian]:
        """The residuals, and J such that a step lowers them by ``J @ step``."""
        response, jacobian = self.physics.linearise(model)
        weights = self.weights.astype(jacobian.dtype)
        if isinstance(jacobian, csr_array):
            jacobian = csr_array(diags_array(weights) @ jacobian)
        else:
            jacobian = jacobian * weights[:, None]
        return self.weights * (self.observed - response), jacobian
