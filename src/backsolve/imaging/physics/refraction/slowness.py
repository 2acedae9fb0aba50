"""From the model's cells to the lattice's points."""

import numpy as np

from backsolve.arrays import Floats, Integers
from backsolve.imaging.grid import Grid
from backsolve.imaging.physics.refraction.lattice import Lattice

# A solver's wild trial step must still give finite times.
LOG_VELOCITY_RANGE = (-3.0, 16.0)


class SlownessMap:
    """Between cell centres, log velocity is linear along the line and velocity is linear in depth.

    That is exact for a gradient. The trend of the top two layers goes on up to the surface,
    where the shortest rays run, in the logarithm so that it stays positive.
    cells: (lattice points, 4), those on which each point depends.
    """

    def __init__(self, lattice: Lattice, grid: Grid) -> None:
        self._shape = grid.shape
        self._columns, across = _neighbours(grid.x, lattice.x, least_share=0.0)
        self._layers, self._down = _neighbours(grid.depth, lattice.depth, least_share=-0.5)
        self._across = np.column_stack([1 - across, across])
        cells = self._columns[:, None, :, None] * grid.shape[1] + self._layers[None, :, None, :]
        self.cells = cells.reshape(-1, 4).astype(np.uint32)

    def slowness(self, model: Floats) -> Floats:
        return self._blend(model)[0].ravel()

    def linearise(self, model: Floats) -> tuple[Floats, Floats]:
        """The slownesses, and their derivatives by `cells`."""
        slowness, lower = self._blend(model)
        by_lower = -slowness * np.where(self._down < 0, self._down, self._down * lower * slowness)
        by_layer = -slowness - by_lower, by_lower
        rates = [rate * share[:, None] for share in self._across.T for rate in by_layer]
        return slowness.ravel(), np.stack(rates, axis=-1).reshape(-1, 4)

    def _blend(self, model: Floats) -> tuple[Floats, Floats]:
        """The slowness at each point and the velocity of the layer below it: (columns, rows)."""
        logs = np.clip(np.nan_to_num(model), *LOG_VELOCITY_RANGE).reshape(self._shape)
        velocity = np.exp(np.einsum("csl,cs->cl", logs[self._columns], self._across))
        upper, lower = (velocity[:, layer] for layer in self._layers.T)
        blend = upper + self._down * (lower - upper)
        top = self._down < 0
        blend[:, top] = upper[:, top] * (lower[:, top] / upper[:, top]) ** self._down[top]
        return 1 / blend, lower


def _neighbours(centres: Floats, places: Floats, least_share: float) -> tuple[Integers, Floats]:
    """The centres on either side of each place, (places, 2), and the second one's share."""
    if len(centres) == 1:
        return np.zeros((len(places), 2), dtype=np.int64), np.zeros(len(places))
    before = np.clip(np.searchsorted(centres, places) - 1, 0, len(centres) - 2)
    share = np.clip((places - centres[before]) / np.diff(centres)[before], least_share, 1)
    return np.column_stack([before, before + 1]), share
