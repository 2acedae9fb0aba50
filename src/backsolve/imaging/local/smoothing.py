"""How much to smooth: what the readings make most probable, within what their errors allow."""

from dataclasses import dataclass

import numpy as np

from backsolve.arrays import Floats
from backsolve.imaging.local.tangent import Tangent

# Chi² is not taken below the first. Above the second, smoothing is eased by up to `EASING` times.
CHI2_RANGE = (0.85, 1.0)
EASING = 8.0
# Easing fades out over this range of chi²: the errors are then out of reach, and it only tears.
HOPELESS = (1.2, 2.5)
# While some readings are far off, chi² may go down to this before they are given up.
LEAST_CHI2 = 0.35
SMOOTHING_RANGE = (0.01, 1e5)
# The linearised problem is not trusted to cut the misfit, or the smoothing, by more than this.
_BOLDEST_FIT, _BOLDEST_CHANGE = 20.0, 10.0
# Freedom goes about as smoothing to this power, which spares most of its estimates.
_FREEDOM_POWER = -0.25
# The errors count as this many readings that scatter as stated, or a few would all pass for noise.
_FAITH = 50
# No real ground is as plain as the reference. Without this, a smoother model would argue for more
# smoothing, and so on until nothing was left of it.
_LEAST_ROUGHNESS = 1.0


@dataclass
class Smoothing:
    """Follows the inversion, one linearised problem after another.

    The evidence is greatest where ``smoothing * roughness / freedom`` equals the noise variance,
    ``misfit / (readings - freedom)`` (MacKay, 1992). That holds even if all errors are misjudged
    by one factor, so it keeps readings that cannot be fitted from tearing the section apart.
    """

    readings: int
    value: float
    freedom: float = 0.0
    freedom_at: float = np.inf

    def update(self, tangent: Tangent, trust: Floats | float = 1.0) -> float:
        """trust: the robust weights that the tangent's residuals carry."""
        tangent.step(self.value)
        if not 1 / 6 < self.value / self.freedom_at < 6:
            self.freedom, self.freedom_at = tangent.freedom(self.value), self.value
        for _ in range(2):
            before, self.value = self.value, self._choose(tangent, trust)
            if 0.5 < self.value / before < 2:
                break
            tangent.step(self.value)
        return self.value

    def _choose(self, tangent: Tangent, trust: Floats | float) -> float:
        values = self.value * _BOLDEST_CHANGE ** np.linspace(-1, 1, 41)
        values = values.clip(*SMOOTHING_RANGE)
        residuals, roughness = tangent.trade_off(values)
        squares = residuals**2
        misfit = squares.sum(axis=1)
        chi2 = misfit / self.readings
        # Chi² if the residuals are noise, but more if a few hold ground that is yet to be drawn.
        peaked = np.sqrt(((squares / trust**2) ** 2).mean(axis=1) / 3)
        freedom = self.freedom * (values / self.freedom_at) ** _FREEDOM_POWER
        freedom = np.minimum(freedom, 0.8 * self.readings)
        noise = (misfit + _FAITH) / (self.readings - freedom + _FAITH)
        balance = values * (roughness + _LEAST_ROUGHNESS) - freedom * noise

        def first(condition: np.ndarray) -> float:
            return float(values[condition.argmax() if condition.any() else -1])

        probable = first(balance >= 0)
        lowest = first((np.maximum(peaked, chi2) >= CHI2_RANGE[0]) & (chi2 >= LEAST_CHI2))
        highest = first(chi2 >= CHI2_RANGE[1])
        cautious = first(misfit >= tangent.misfit / _BOLDEST_FIT)
        easing = EASING ** np.interp(np.interp(probable / EASING, values, chi2), HOPELESS, [1, 0])
        return max(min(probable, highest), probable / easing, lowest, cautious)
