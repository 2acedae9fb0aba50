"""Kernels that solve ``(J'J + stiffness P) x = pull`` among directions that they add as needed.

Each new direction is the preconditioned gradient, as in conjugate gradients.
"""

from typing import NamedTuple, Self

import numpy as np

from backsolve.arrays import Floats
from backsolve.imaging.local.products import Rows, banded_product, round_trip
from backsolve.running.kernels import njit

MOST_DIRECTIONS = 120
# A solve ends when a direction adds less than both of these shares: of the cost, and of the gain.
_COST_SHARE, _GAIN_SHARE = 0.003, 0.03


class System(NamedTuple):
    """J is `rows` times `weights`, and P is `Roughness.bands`. free: per cell, 0 if it is held."""

    rows: Rows
    weights: Floats
    bands: tuple[Floats, Floats, Floats]
    free: Floats


class Subspace(NamedTuple):
    """Orthonormal directions x with J'Jx, Px and Jx; and J'J and P between the directions."""

    directions: Floats
    data_images: Floats
    rough_images: Floats
    responses: Floats
    data_gram: Floats
    rough_gram: Floats

    @classmethod
    def empty(cls, readings: int, cells: int) -> Self:
        widths = cells, cells, cells, readings, MOST_DIRECTIONS, MOST_DIRECTIONS
        return cls(*(np.empty((MOST_DIRECTIONS, width)) for width in widths))


@njit(cache=True, error_model="numpy")
def solve(
    space: Subspace,
    count: int,
    system: System,
    preconditioner: Floats,
    pull: Floats,
    stiffness: float,
    cost: float,
) -> Floats:
    """The share of each direction in x: of the `count` known, and of those that were added.

    cost: what x lowers. preconditioner: (cells, layers + 1), a banded Cholesky factor.
    """
    triangle = np.empty((MOST_DIRECTIONS, MOST_DIRECTIONS))
    # The square of each is what its direction gains.
    parts = np.empty(MOST_DIRECTIONS)
    known, factored, gain = count, 0, 0.0
    while True:
        for row in range(factored, count):
            for column in range(row + 1):
                rest = space.data_gram[row, column] + stiffness * space.rough_gram[row, column]
                rest -= _dot(triangle[row, :column], triangle[column])
                triangle[row, column] = (
                    rest / triangle[column, column] if column < row else rest**0.5
                )
            projected = _dot(pull, space.directions[row])
            parts[row] = (projected - _dot(parts[:row], triangle[row])) / triangle[row, row]
            gain += parts[row] ** 2
        factored, shares, left = count, parts[:count].copy(), pull.copy()
        for row in range(count - 1, -1, -1):
            shares[row] /= triangle[row, row]
            _subtract(shares[:row], shares[row], triangle[row])
        enough = min(_COST_SHARE * (cost - gain), _GAIN_SHARE * gain)
        if count >= known + 2 and parts[count - 1] ** 2 + parts[count - 2] ** 2 <= 2 * enough:
            return shares
        for row in range(count):
            _subtract(left, shares[row], space.data_images[row])
            _subtract(left, stiffness * shares[row], space.rough_images[row])
        promise = _precondition(left, preconditioner, system.free)
        if promise <= 1e-6 * gain or not extend(space, count, system, left):
            return shares
        count += 1


@njit(cache=True, error_model="numpy")
def extend(space: Subspace, count: int, system: System, candidate: Floats) -> bool:
    """Add what is new in `candidate`, if anything is and there is room."""
    if count == MOST_DIRECTIONS:
        return False
    direction = space.directions[count]
    for cell in range(len(direction)):
        direction[cell] = candidate[cell] * system.free[cell]
    before = _dot(direction, direction)
    for row in range(count):
        _subtract(direction, _dot(direction, space.directions[row]), space.directions[row])
    after = _dot(direction, direction)
    if not after > 1e-10 * before:
        return False
    for cell in range(len(direction)):
        direction[cell] /= after**0.5
    response, image = space.responses[count], space.rough_images[count]
    round_trip(
        system.rows, system.weights, direction, np.bool_(False), response, space.data_images[count]
    )
    banded_product(system.bands, direction, image)
    for row in range(count + 1):
        space.data_gram[count, row] = _dot(response, space.responses[row])
        space.rough_gram[count, row] = _dot(image, space.directions[row])
        space.data_gram[row, count] = space.data_gram[count, row]
        space.rough_gram[row, count] = space.rough_gram[count, row]
    return True


@njit(error_model="numpy")
def _precondition(vector: Floats, factor: Floats, free: Floats) -> float:
    """Solve in place. Gives the product of the vector before with the vector after."""
    width = factor.shape[1]
    for cell in range(len(vector)):
        vector[cell] *= free[cell] / factor[cell, 0]
        _subtract(vector[cell + 1 : cell + width], vector[cell], factor[cell, 1:])
    product = _dot(vector, vector)
    for cell in range(len(vector) - 1, -1, -1):
        rest = vector[cell] - _dot(vector[cell + 1 : cell + width], factor[cell, 1:])
        vector[cell] = rest / factor[cell, 0]
    return product


@njit(fastmath={"reassoc", "contract"})
def _dot(first: Floats, second: Floats) -> float:
    """Over the length of the first."""
    total = 0.0
    for i in range(len(first)):
        total += first[i] * second[i]
    return total


@njit(fastmath={"contract"})
def _subtract(vector: Floats, share: float, other: Floats) -> None:
    for i in range(len(vector)):
        vector[i] -= share * other[i]
