"""Cells that follow the terrain."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from backsolve.arrays import Floats


@dataclass(frozen=True, eq=False)
class Grid:
    """Columns between `x_edges`, cut into layers at `depth_edges` below the ground.

    ground: (points, 2), the surface as (x, z) with x rising; level beyond its ends.
    A model is a flat vector in which cell (column, layer) is ``column * layers + layer``, so that
    the matrices of a long line are banded. Ground outside the grid is like the nearest cell.
    """

    x_edges: Floats
    depth_edges: Floats
    ground: Floats

    @property
    def shape(self) -> tuple[int, int]:
        """(columns, layers)"""
        return len(self.x_edges) - 1, len(self.depth_edges) - 1

    @property
    def size(self) -> int:
        return self.shape[0] * self.shape[1]

    @property
    def x(self) -> Floats:
        """The middle of each column."""
        return (self.x_edges[:-1] + self.x_edges[1:]) / 2

    @property
    def depth(self) -> Floats:
        """The middle of each layer."""
        return (self.depth_edges[:-1] + self.depth_edges[1:]) / 2

    @property
    def areas(self) -> Floats:
        return np.outer(np.diff(self.x_edges), np.diff(self.depth_edges)).ravel()

    def elevation(self, x: ArrayLike) -> Floats:
        """Of the ground."""
        return np.interp(np.asarray(x, dtype=float), self.ground[:, 0], self.ground[:, 1])

    def centres(self) -> tuple[Floats, Floats]:
        """x and elevation of every cell."""
        z = self.elevation(self.x)[:, None] - self.depth
        return np.repeat(self.x, self.shape[1]), z.ravel()

    def corners(self) -> tuple[Floats, Floats]:
        """x and elevation of the cells' corners, each (columns + 1, layers + 1)."""
        z = self.elevation(self.x_edges)[:, None] - self.depth_edges
        return np.broadcast_to(self.x_edges[:, None], z.shape), z

    def interpolate(self, model: Floats, x: ArrayLike, depth: ArrayLike) -> Floats:
        """Bilinear between cell centres, and constant beyond the outermost."""
        cells = model.reshape(self.shape)
        left, right, across = _bracket(self.x, x)
        upper, lower, down = _bracket(self.depth, depth)
        above = cells[left, upper] * (1 - across) + cells[right, upper] * across
        below = cells[left, lower] * (1 - across) + cells[right, lower] * across
        return above * (1 - down) + below * down


def _bracket(centres: Floats, positions: ArrayLike) -> tuple[np.ndarray, np.ndarray, Floats]:
    place = np.interp(np.nan_to_num(np.asarray(positions)), centres, np.arange(len(centres)))
    before = np.floor(place).astype(int)
    return before, np.minimum(before + 1, len(centres) - 1), place - before


def ground_through(stations: Floats) -> Floats:
    """The surface that joins the stations, as `Grid.ground`."""
    x, place = np.unique(stations[:, 0], return_inverse=True)
    return np.column_stack([x, np.bincount(place, stations[:, 1]) / np.bincount(place)])


def thickening_layers(top: float, growth: float, bottom: float) -> Floats:
    """Depth edges down to `bottom` or just past it. Each layer is `growth` times the last."""
    layers = max(1, np.ceil(np.log1p(bottom / top * (growth - 1)) / np.log(growth)))
    return np.append(0, np.cumsum(top * growth ** np.arange(layers)))
