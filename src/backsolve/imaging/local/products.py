"""The products that a step is made of. Those with a Jacobian read each row only once."""

from typing import NamedTuple, Self

import numpy as np
from scipy.sparse import csr_array

from backsolve.arrays import Floats, Integers
from backsolve.imaging.physics.base import Jacobian
from backsolve.running.kernels import njit


class Rows(NamedTuple):
    """A matrix as compressed rows. `firsts` is a row's first cell if its cells are consecutive.

    Otherwise it is -1, and they are in `cells`.
    """

    values: Floats
    starts: Integers
    firsts: Integers
    cells: Integers

    @classmethod
    def of(cls, jacobian: Jacobian) -> Self:
        count, size = jacobian.shape
        if not isinstance(jacobian, csr_array):
            values = np.ascontiguousarray(jacobian, np.float32).ravel()
            starts, firsts = np.arange(count + 1) * size, np.zeros(count, np.int64)
            return cls(values, starts, firsts, np.zeros(0, np.uint32))
        starts = jacobian.indptr.astype(np.int64)
        cells = jacobian.indices.astype(np.int32, copy=False).view(np.uint32)
        values = jacobian.data.astype(np.float32, copy=False)
        return cls(values, starts, _find_runs(starts, cells), cells)

    def crowding(self, weights: Floats, size: int) -> Floats:
        """The row sums of |A|'|A|, a diagonal matrix that is nowhere softer than A'A."""
        there, back = np.empty(len(weights)), np.empty(size)
        round_trip(self, weights, np.ones(size), True, there, back)
        return back


@njit(cache=True)
def _find_runs(starts: Integers, cells: Integers) -> Integers:
    firsts = np.empty(len(starts) - 1, np.int64)
    for row in range(len(firsts)):
        own = cells[starts[row] : starts[row + 1]]
        breaks = 0
        for i in range(1, len(own)):
            breaks += own[np.uintp(i)] != own[np.uintp(i - 1)] + 1
        firsts[row] = own[0] if len(own) and not breaks else -1
    return firsts


@njit(cache=True, fastmath=True)
def round_trip(
    rows: Rows, weights: Floats, x: Floats, sizes_only: bool, there: Floats, image: Floats
) -> None:
    """Fill `there` with A x and `image` with A'A x, A being the matrix with its rows weighted."""
    values, starts, firsts, cells = rows
    change, back = np.empty(len(x), np.float32), np.empty(len(x), np.float32)
    for i in range(len(x)):
        change[i], back[i] = x[i], 0
    for row in range(len(firsts)):
        own, total = values[starts[row] : starts[row + 1]], np.float32(0)
        if firsts[row] >= 0:
            given, result = change[firsts[row] :], back[firsts[row] :]
            for i in range(len(own)):
                total += (abs(own[i]) if sizes_only else own[i]) * given[i]
            pull = np.float32(weights[row] ** 2 * total)
            for i in range(len(own)):
                result[i] += (abs(own[i]) if sizes_only else own[i]) * pull
        else:
            places = cells[starts[row] : starts[row + 1]]
            for i in range(len(own)):
                total += (abs(own[i]) if sizes_only else own[i]) * change[places[i]]
            pull = np.float32(weights[row] ** 2 * total)
            for i in range(len(own)):
                back[places[i]] += (abs(own[i]) if sizes_only else own[i]) * pull
        there[row] = weights[row] * total
    for i in range(len(x)):
        image[i] = back[i]


@njit(cache=True)
def banded_product(bands: tuple[Floats, Floats, Floats], vector: Floats, product: Floats) -> None:
    """With a symmetric matrix of a diagonal and two pairs of bands, placed by their lengths."""
    centre, near, far = bands
    for i in range(len(vector)):
        product[i] = centre[i] * vector[i]
    for band in (near, far):
        ahead, onto = vector[len(vector) - len(band) :], product[len(vector) - len(band) :]
        for i in range(len(band)):
            product[i] += band[i] * ahead[i]
        for i in range(len(band)):
            onto[i] += band[i] * vector[i]
