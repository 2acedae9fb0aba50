"""Whether a section explains its readings and, if not, what is to blame."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from backsolve.arrays import Flags, Floats
from backsolve.imaging.survey import REMOTE, Survey

FITTED_CHI2 = 1.2
FITTED_REJECTED_SHARE = 0.1
MOST_BLAMED = 10


@dataclass(frozen=True, eq=False)
class Verdict:
    """predicted and rejected hold one entry per reading; dropped readings predict NaN."""

    survey: Survey
    predicted: Floats
    rejected: Flags

    @property
    def kept(self) -> Flags:
        return self.survey.valid & ~self.rejected

    @property
    def residuals(self) -> Floats:
        """Measured minus predicted, in errors."""
        readings = self.survey.readings
        return (readings["value"].to_numpy() - self.predicted) / readings["error"].to_numpy()

    @property
    def chi2(self) -> float:
        return float(np.mean(self.residuals[self.kept] ** 2))

    @property
    def status(self) -> str:
        few_rejected = self.rejected.sum() <= FITTED_REJECTED_SHARE * self.survey.valid.sum()
        return "fitted" if self.chi2 <= FITTED_CHI2 and few_rejected else "stalled"

    @property
    def rms(self) -> tuple[float, str]:
        """The root-mean-square residual as the field quotes it, and its unit."""
        measured = self.survey.readings["value"].to_numpy()[self.kept]
        difference = measured - self.predicted[self.kept]
        if self.survey.kind == "refraction":
            return float(1000 * np.sqrt(np.mean(difference**2))), "ms"
        return float(100 * np.sqrt(np.mean((difference / measured) ** 2))), "%"

    def blame(self) -> dict[str, list[dict[str, Any]]]:
        """The readings that fit worst, and the stations whose readings fit worse than others'."""
        valid = np.flatnonzero(self.survey.valid)
        residuals, layout = self.residuals[valid], self.survey.layout[valid]
        # Capped, so that one wild reading does not condemn its stations.
        squares = np.minimum(residuals**2, 25 * max(self.chi2, 1))
        used = layout != REMOTE
        counts = np.bincount(layout[used])
        by_station = np.bincount(layout[used], squares[np.nonzero(used)[0]]) / np.maximum(counts, 1)
        worst_readings = np.argsort(-np.abs(residuals), kind="stable")[:MOST_BLAMED]
        worst_stations = np.argsort(-by_station, kind="stable")[:MOST_BLAMED]
        return {
            "readings": [
                {"reading": int(valid[i]) + 1, "residual_in_errors": float(residuals[i])}
                for i in worst_readings
                if abs(residuals[i]) > 2
            ],
            "stations": [
                {
                    "station": int(i) + 1,
                    "x": float(self.survey.stations[i, 0]),
                    "chi2": float(by_station[i]),
                }
                for i in worst_stations
                if by_station[i] > max(1.5 * squares.mean(), FITTED_CHI2)
            ],
        }
