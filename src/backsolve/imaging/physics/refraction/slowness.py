"""From the model's cells to the lattice's points."""

import numpy as np

from backsolve.arrays import Floats, Integers
from backsolve.imaging.grid import Grid
from backsolve.imaging.physics.refraction.lattice import Lattice
from backsolve.running.kernels import njit

# A solver's wild trial step must still give finite times.
LOG_VELOCITY_RANGE = (-3.0, 16.0)


class SlownessMap:
    """Between cell centres, log velocity is linear along the line and velocity is linear in depth.

    That is exact for a gradient. A strong contrast is a boundary, which linear velocity would
    lift, so there it leans towards linear slowness. The trend of the top two layers goes on up to
    the surface, where the shortest rays run, in the logarithm so that it stays positive.
    cells: (lattice points, 4), those on which each point depends.
    """

    def __init__(self, lattice: Lattice, grid: Grid) -> None:
        self._shape = grid.shape
        self._columns, across = _neighbours(grid.x, lattice.x, least_share=0.0)
        self._layers, self._down = _neighbours(grid.depth, lattice.depth, least_share=-0.5)
        self._across = np.column_stack([1 - across, across])
        cells = self._columns[:, None, :, None] * grid.shape[1] + self._layers[None, :, None, :]
        self.cells = cells.reshape(-1, 4).astype(np.uint32)

    def __call__(self, model: Floats) -> tuple[Floats, Floats]:
        """The slowness at each point, and its derivatives by `cells`."""
        logs = np.clip(np.nan_to_num(model), *LOG_VELOCITY_RANGE).reshape(self._shape)
        velocity = np.exp(np.einsum("csl,cs->cl", logs[self._columns], self._across))
        slowness, rates = np.empty(len(self.cells)), np.empty(self.cells.shape)
        _blend(velocity, self._across, self._layers, self._down, slowness, rates)
        return slowness, rates


@njit(cache=True, error_model="numpy")
def _blend(
    velocity: Floats,
    across: Floats,
    layers: Integers,
    down: Floats,
    slowness: Floats,
    rates: Floats,
) -> None:
    """velocity: (lattice columns, layers). down: each row's place between its two `layers`."""
    for column in range(len(velocity)):
        for row in range(len(down)):
            upper, lower = velocity[column, layers[row, 0]], velocity[column, layers[row, 1]]
            share = down[row]
            if share < 0:
                value = (upper / lower) ** share / upper
                by_lower = -share * value
            else:
                graded = 1 / (upper + share * (lower - upper))
                stepped = (1 - share) / upper + share / lower
                contrast = (lower - upper) / (lower + upper)
                abrupt = contrast**4
                value = graded + abrupt * (stepped - graded)
                by_lower = 2 * contrast**3 * (1 - contrast**2) * (stepped - graded)
                by_lower -= share * ((1 - abrupt) * lower * graded**2 + abrupt / lower)
            point = column * len(down) + row
            slowness[point] = value
            for side in range(2):
                rates[point, 2 * side] = -(value + by_lower) * across[column, side]
                rates[point, 2 * side + 1] = by_lower * across[column, side]


def _neighbours(centres: Floats, places: Floats, least_share: float) -> tuple[Integers, Floats]:
    """The centres on either side of each place, (places, 2), and the second one's share."""
    if len(centres) == 1:
        return np.zeros((len(places), 2), dtype=np.int64), np.zeros(len(places))
    before = np.clip(np.searchsorted(centres, places) - 1, 0, len(centres) - 2)
    share = np.clip((places - centres[before]) / np.diff(centres)[before], least_share, 1)
    return np.column_stack([before, before + 1]), share
