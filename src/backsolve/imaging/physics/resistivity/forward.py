"""Direct-current readings over a 2D earth, with point electrodes on its surface."""

import numpy as np

from backsolve.arrays import Floats
from backsolve.errors import InputError
from backsolve.imaging.grid import Grid
from backsolve.imaging.physics.base import Jacobian, Physics
from backsolve.imaging.physics.resistivity import cells
from backsolve.imaging.physics.resistivity.electrodes import Electrodes, median_depths
from backsolve.imaging.physics.resistivity.mesh import ACCURATE, DRAFT, Mesh
from backsolve.imaging.physics.resistivity.solver import Solver
from backsolve.imaging.physics.resistivity.uniform import level_resistances
from backsolve.imaging.physics.resistivity.wavenumbers import choose_wavenumbers
from backsolve.imaging.survey import Survey

# Single-precision fields hold this range of log resistivity on either side of the mean.
_WIDEST_CONTRAST = 14.0
# In median depths. About three quarters of a reading come from the ground above this.
_REACH = 1.5


class Resistivity(Physics):
    """Finite elements in the section, and a sum over wavenumbers across it (2.5D).

    Data are the logarithms of the resistances' sizes. The Jacobian is in single precision.
    """

    quantity = "resistivity"
    unit = "ohm m"

    def __init__(self, survey: Survey, grid: Grid, *, draft: bool = False) -> None:
        super().__init__(survey, grid, draft=draft)
        electrodes = Electrodes.of(survey, place_remotes=False)
        if not electrodes.distances.any():
            raise InputError(
                f"{survey.name}: no reading has current and potential electrodes at different "
                "places along the line. Check the electrode positions."
            )
        banded = cells.is_long(electrodes, grid)
        if survey.remotes and not banded:
            electrodes = Electrodes.of(survey, place_remotes=True)
        fineness = DRAFT if draft else ACCURATE
        # A reading whose terms do not cancel far away, such as pole-pole, feels distant ground.
        reach = electrodes.distances.max()
        if np.abs(electrodes.weights.sum(axis=1)).max() > 0.5:
            reach *= 12
        transform = choose_wavenumbers(electrodes.nearest.min(), 2 * reach, fineness.waves)
        mesh = Mesh.around(electrodes, grid, fineness, far=8 * reach)
        self._solver = Solver(electrodes, mesh, grid, transform, banded=banded)

        # The exact answer for level, uniform ground cancels most of the mesh's error.
        with np.errstate(divide="ignore", invalid="ignore"):
            ratio = electrodes.uniform / level_resistances(electrodes, mesh, transform)
        self._correction = survey.polarity * np.where((ratio > 0.5) & (ratio < 2), ratio, 1.0)

    @staticmethod
    def choose_grid(survey: Survey) -> Grid:
        return cells.choose_grid(survey)

    def starting_model(self) -> Floats:
        """Uniform, at the median apparent resistivity."""
        apparent = self.observed()[0] - _log_size(self._solver.electrodes.uniform)
        return np.full(self.grid.size, np.median(apparent))

    def observed(self) -> tuple[Floats, Floats]:
        size = np.abs(self.survey.readings["value"].to_numpy(dtype=float))
        return np.log(size), self.survey.readings["error"].to_numpy(dtype=float) / size

    def response(self, model: Floats) -> Floats:
        return _log_size(self.predict(model))

    def linearise(self, model: Floats) -> tuple[Floats, Jacobian]:
        level, contrast = _split(model)
        resistances = self._solver.resistances(contrast, keep_fields=True)
        scale = np.divide(1, resistances, out=np.zeros_like(resistances), where=resistances != 0)
        response = _log_size(resistances * self._correction) + level
        return response, self._solver.jacobian(contrast, scale)

    def predict(self, model: Floats) -> Floats:
        level, contrast = _split(model)
        return self._solver.resistances(contrast) * self._correction * np.exp(level)

    def reach(self) -> Floats:
        """Each reading sees a half ellipse under its electrodes, whatever its error."""
        x, extents = self.grid.x, self._solver.electrodes.extents
        depths = _REACH * median_depths(self.survey)
        middles, radii = extents.mean(axis=1), np.diff(extents)[:, 0] / 2 + depths / 4
        by_depth = np.argsort(-depths)
        deepest = by_depth[np.unique(np.searchsorted(x, middles[by_depth]), return_index=True)[1]]
        across = (x[:, None] - middles[deepest]) / radii[deepest]
        return (depths[deepest] * np.sqrt(np.maximum(1 - across**2, 1e-6))).max(axis=1)

    def as_data(self, values: Floats) -> Floats:
        return _log_size(values)


def _split(model: Floats) -> tuple[float, Floats]:
    model = np.asarray(model, dtype=float)
    level = float(model.mean())
    return level, np.clip(model - level, -_WIDEST_CONTRAST, _WIDEST_CONTRAST)


def _log_size(resistances: Floats) -> Floats:
    return np.log(np.maximum(np.abs(resistances), 1e-30))
