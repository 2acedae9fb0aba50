"""An earth of free cells under a roughness penalty."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.linalg import blas, lapack
from scipy.sparse import csr_array

from backsolve.arrays import Floats
from backsolve.imaging.local.descent import Descent
from backsolve.imaging.local.roughness import Roughness
from backsolve.imaging.search.site import LEAST_NOISE, Site, noise_of, surprise_of

# Steps below this share of the usual one are smoothed as if there were no sharpening.
SMALL_STEP = 0.3
# Sharp weights are read off the model, which flatters its evidence by about this much for each
# number that the readings decide.
PRICE_OF_SHARPNESS = 1.3
BOLDEST_SMOOTHING_CHANGE = 4.0


@dataclass(frozen=True, eq=False)
class Mosaic:
    """bedding: how many times more a change along the line costs than in the local inversion.

    sharp: whether a step between cells costs its size rather than its square.
    """

    model: Floats
    reference: Floats
    roughness: Roughness
    smoothing: float
    bedding: float = 1.0
    sharp: bool = False

    @classmethod
    def plain(cls, site: Site) -> "Mosaic":
        return cls(site.plain, site.reference, site.roughness, site.smoothing)

    def descent(self, site: Site) -> Descent:
        """Costs one forward solve."""
        return Descent(site.misfit, self.model, self.reference, self.penalty(), site.limits)

    def penalty(self) -> Roughness:
        """The quadratic penalty that stands in for a sharp one near this model."""
        along = self.roughness.along * self.bedding**0.5
        down = self.roughness.down / self.bedding**0.5
        if not self.sharp:
            return Roughness(along, down)
        offset = (self.model - self.reference).reshape(len(down), -1)
        energies = along * np.diff(offset, axis=0) ** 2, down * np.diff(offset, axis=1) ** 2
        usual = np.mean([energy.mean() for energy in energies]) + 1e-12
        weights = [(energy / usual + SMALL_STEP**2) ** -0.5 for energy in energies]
        kept = np.mean([np.mean(w * e) for w, e in zip(weights, energies, strict=True)]) / usual
        return Roughness(along * weights[0] / max(kept, 0.1), down * weights[1] / max(kept, 0.1))

    def advanced(self, descent: Descent, tries: int) -> "Mosaic":
        """After one iteration, with the smoothing moved towards the greatest evidence."""
        descent.roughness = self.penalty()
        tangent = descent.tangent(self.smoothing)
        step, freedom = tangent.step(self.smoothing), tangent.freedom(self.smoothing)
        noise = max(step.misfit / max(len(descent.response) - freedom, 1), LEAST_NOISE)
        change = freedom * noise / (self.smoothing * step.roughness + 1e-9)
        change = np.clip(change, 1 / BOLDEST_SMOOTHING_CHANGE, BOLDEST_SMOOTHING_CHANGE)
        descent.advance(self.smoothing * change, tangent, tries=tries)
        return replace(self, model=descent.model, smoothing=self.smoothing * change)

    def evidence(self, descent: Descent) -> tuple[float, float]:
        """-2 log evidence with the penalty as a prior, and how many numbers the readings decide."""
        gram = _whitened_gram(descent, self.smoothing)
        gram.flat[:: len(gram) + 1] += 1 + 1e-6 * gram.max()
        factor = lapack.dpotrf(gram, overwrite_a=True)[0]
        occam = 2 * np.log(np.diag(factor)).sum()
        freedom = float(len(factor) - np.sum(lapack.strtri(factor, overwrite_c=True)[0] ** 2))
        residuals = descent.residuals
        penalty = self.smoothing * descent.roughness(self.model - self.reference)
        cost = surprise_of(residuals) + penalty / noise_of(residuals) + occam
        return float(cost + self.sharp * PRICE_OF_SHARPNESS * freedom), freedom


def _whitened_gram(descent: Descent, smoothing: float) -> Floats:
    """The upper half of A A' or A'A, whichever is smaller, where A is W J / sqrt(penalty)."""
    jacobian, weights = descent.jacobian, descent.misfit.weights.astype(np.float32)
    rows = jacobian.toarray() if isinstance(jacobian, csr_array) else jacobian
    weighted = np.multiply(rows, weights[:, None], dtype=np.float32).T
    factor = descent.roughness.factor(smoothing, np.zeros(len(weighted)))
    whitened = lapack.stbtrs(factor, weighted, uplo="L", overwrite_b=True)[0]
    return np.asarray(blas.ssyrk(1, whitened, trans=len(weighted) > len(weights)), dtype=float)
