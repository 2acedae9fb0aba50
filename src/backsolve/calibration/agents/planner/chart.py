"""A Gaussian process of one case's own runs, for when no other case is a guide."""

import numpy as np

from backsolve.arrays import Floats
from backsolve.calibration.agents.inference.trail import Trail
from backsolve.calibration.agents.planner.algebra import cholesky, compressed, solve, whiten
from backsolve.calibration.agents.planner.kernel import Kernel
from backsolve.calibration.agents.planner.tuning import Evidence, usual_kernel

MOST_RUNS = 200
SPACING = 0.01
# Runs that miss by this many times the median would drown all the others.
HOPELESS = 30.0
RETUNING_GROWTH = 1.2


class Chart:
    """The misses over the whole box, with the same methods as a `Forecast`.

    It keeps the kernel of an `earlier` chart of the case until the runs have grown by a share.
    """

    def __init__(self, trail: Trail, earlier: "Chart | None") -> None:
        rows = _well_spaced(trail)
        self.trail, self.places, self._level = trail, trail.places[rows], trail.misses[rows[0]]
        self._inputs, cases = self.places - 0.5, np.zeros(len(rows))
        values = trail.wrap(trail.misses[rows] - self._level)
        self.kernel: Kernel = earlier.kernel if earlier else usual_kernel(self.places.shape[1])
        self.tuned_on: int = earlier.tuned_on if earlier else 0
        if len(rows) >= RETUNING_GROWTH * self.tuned_on and values.any():
            evidence = Evidence(self._inputs, cases, compressed(values))
            self.kernel = evidence.tune(self.kernel, weight=2.0, steps=8 if self.tuned_on else 20)
            self.tuned_on = len(rows)
        self._factor = cholesky(self.kernel.among(self._inputs, cases))
        self._weights = solve(self._factor, values)
        self._scales = np.mean(values * self._weights, axis=0)
        self._own = np.ones(len(rows), dtype=bool)

    def over(self, places: Floats) -> Floats:
        covariance = self.kernel.within_case(places - 0.5, self._inputs)
        return self.trail.wrap(self._level + covariance @ self._weights)

    def at(self, place: Floats) -> tuple[Floats, Floats]:
        _, with_runs = self.kernel.of_gradient(place - 0.5, self._inputs, self._own)
        return self.over(place[None])[0], self._weights.T @ with_runs

    def doubt(self, place: Floats, weights: Floats) -> Floats:
        variances, with_runs = self.kernel.of_gradient(place - 0.5, self._inputs, self._own)
        known = whiten(self._factor, with_runs)
        return (self._scales @ weights**2) * (np.diag(variances) - known.T @ known)


def _well_spaced(trail: Trail) -> list[int]:
    """The best run first, then each next best that keeps its distance from those before it."""
    sizes = np.linalg.norm(trail.misses, axis=1)
    waiting = np.argsort(sizes, kind="stable")
    waiting = waiting[sizes[waiting] <= HOPELESS * (np.median(sizes) + 1)]
    rows: list[int] = []
    while len(waiting) and len(rows) < MOST_RUNS:
        rows.append(int(waiting[0]))
        gaps = np.abs(trail.places[waiting] - trail.places[rows[-1]]).max(axis=1)
        waiting = waiting[gaps > SPACING]
    return rows
