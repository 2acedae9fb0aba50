"""What the local solver ends on, and how well the readings decide it."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.linalg import lapack
from scipy.ndimage import uniform_filter
from scipy.sparse import csr_array

from backsolve.arrays import Flags, Floats
from backsolve.imaging.local.misfit import Misfit
from backsolve.imaging.local.roughness import Roughness
from backsolve.imaging.physics.base import Jacobian
from backsolve.imaging.survey import Survey
from backsolve.running.threads import with_one_blas_thread

# A long line's bounds are found in overlapping windows of about this many cells.
_WINDOW = 2000
# How far an edge may be misplaced, as a share of its depth. Fitted on random earths.
_BLUR = 0.35


@dataclass(frozen=True, eq=False)
class Inversion:
    """What the local solver ends on, and all that a search needs to carry on from it.

    survey: every reading, with the errors that were used.
    rejected: per reading, whether it was left out as wild.
    misfit: of the readings inverted, with their robust weights, on the accurate physics.
    draft: the same on the quick physics, with `observed` shifted so that both agree at `model`.
    The cost is ``|residuals|**2 + smoothing * roughness(model - reference)``.
    limits: the least and greatest logarithm that a cell may take.
    predicted: per reading of `survey`, its value over `model`; NaN if it was dropped.
    """

    survey: Survey
    rejected: Flags
    misfit: Misfit
    draft: Misfit
    model: Floats
    reference: Floats
    roughness: Roughness
    smoothing: float
    limits: tuple[float, float]
    solves: int
    predicted: Floats

    def visibility(self) -> Floats:
        """Per cell, from 1 where the readings see the ground well to 0; under 0.5 is unseen.

        Ground is seen if changing a block there by a factor of e would move the readings by three
        errors in all. The block is half as wide as it is deep, so no length or unit enters.
        It must also lie within the reach of the layout.
        """
        grid = self.misfit.physics.grid
        squares = _column_squares(self._jacobian)
        density = (np.sqrt(squares) / grid.areas).reshape(grid.shape)
        # The outermost cells also stand for all the ground beyond them.
        density[:, -1] = np.minimum(density[:, -1], density[:, -2] / 2)
        density[[0, -1]] = np.minimum(density[[0, -1]], density[[1, -2]])
        side = np.maximum(grid.depth / 2, np.median(np.diff(grid.x_edges)))
        below = np.vstack([0 * side, np.cumsum(density * np.diff(grid.x_edges)[:, None], axis=0)])
        signal, sides = np.empty(grid.shape), np.array([[-0.5], [0.5]])
        for layer, width in enumerate(side):
            ends = np.interp(grid.x + width * sides, grid.x_edges, below[:, layer])
            signal[:, layer] = (ends[1] - ends[0]) * width
        signal = np.maximum.accumulate(signal[:, ::-1], axis=1)[:, ::-1]
        within_reach = 1.5 - grid.depth / self.misfit.physics.reach()[:, None]
        return np.minimum(0.5 + np.log10(signal / 3 + 1e-12) / 2, within_reach).clip(0, 1).ravel()

    @with_one_blas_thread
    def deviation(self) -> Floats:
        """Per cell, the standard deviation of the model: the linearised one, and the blur."""
        columns, layers = self.misfit.physics.grid.shape
        residuals = self._linearised[0]
        penalty = self.smoothing * self.roughness.matrix()
        width = max(_WINDOW // layers, 8)
        margin = width // 5
        core = columns if columns <= 1.6 * width else width - 2 * margin
        variance = np.empty(len(self.model))
        for first in range(0, columns, core):
            cells = slice(max(first - margin, 0) * layers, (first + core + margin) * layers)
            found = _variance(_window(self._jacobian, cells), penalty[cells, cells])
            kept = found[first * layers - cells.start :][: core * layers]
            variance[first * layers :][: len(kept)] = kept
        return np.sqrt(variance * max(1.0, float(np.mean(residuals**2))) + self._blur() ** 2)

    def _blur(self) -> Floats:
        """Wherever the model changes, the truth may be an edge that smoothing has smeared."""
        grid = self.misfit.physics.grid
        slopes = np.gradient(self.model.reshape(grid.shape), grid.x, grid.depth)
        squares = uniform_filter(slopes[0] ** 2 + slopes[1] ** 2, 5, mode="nearest")
        return (_BLUR * grid.depth * np.sqrt(squares.clip(0))).ravel()

    @cached_property
    def _linearised(self) -> tuple[Floats, Jacobian]:
        return self.draft.linearise(self.model)

    @property
    def _jacobian(self) -> Jacobian:
        return self._linearised[1]


def _column_squares(jacobian: Jacobian) -> Floats:
    """A few rows at a time, since a long line's Jacobian is most of its memory."""
    parts = (jacobian[first : first + 500] for first in range(0, jacobian.shape[0], 500))
    return np.sum([(part**2).sum(axis=0) for part in parts], axis=0, dtype=float)


def _window(jacobian: Jacobian, cells: slice) -> Floats:
    """These columns, without the rows that are known not to reach them."""
    if not isinstance(jacobian, csr_array):
        return jacobian[:, cells]
    jacobian.sort_indices()
    starts, ends = jacobian.indptr[:-1], jacobian.indptr[1:]
    rows = np.flatnonzero(ends > starts)
    first, last = jacobian.indices[starts[rows]], jacobian.indices[ends[rows] - 1]
    rows = rows[(first < cells.stop) & (last >= cells.start)]
    parts = np.array_split(rows, 1 + len(rows) // 500)
    return np.vstack([jacobian[part][:, cells].toarray() for part in parts])


def _variance(jacobian: Floats, penalty: csr_array) -> Floats:
    """The diagonal of the inverse of J'J + penalty."""
    jacobian = jacobian.astype(float)
    hessian = jacobian.T @ jacobian
    links = penalty.tocoo()
    hessian[links.row, links.col] += links.data
    factor = lapack.dpotrf(hessian.T, lower=True, overwrite_a=True)[0]
    inverse = lapack.dtrtri(factor, lower=True, overwrite_c=True)[0]
    return np.einsum("ij,ij->j", inverse, inverse)
