"""Two ventricles as a graph of points, in mm.

The heart's own axes: x from the right ventricle to the left, y to the front wall, z to the apex.
The base is at z = 0.
"""

from dataclasses import dataclass
from functools import cache
from itertools import product

import numpy as np
from scipy import ndimage

from backsolve.arrays import Flags, Floats, Integers

SPACING = 4.0
# Half-ellipsoids: centre along x, the cavity's semi-axes, and the wall's thickness.
LEFT = (0.0, np.array([24.0, 24.0, 68.0]), 11.0)
RIGHT = (-16.0, np.array([42.0, 29.0, 58.0]), 6.5)
HELIX_ANGLE = np.radians(60)  # fibres turn from plus this inside a wall to minus this outside
CROSS_FIBRE_SPEED = 0.5  # as a share of the speed along fibres
# Where the bundle branches surface, and their length from the bundle of His.
LEFT_ROOTS = (((-21, 0, 34), 50), ((2, 22, 22), 55), ((2, -19, 42), 55))
RIGHT_ROOTS = (((-34, 5, 42), 55), ((-50, 8, 30), 65))


@dataclass(frozen=True, eq=False)
class Ventricles:
    """A directed graph in compressed rows. Its last node is the bundle of His.

    points: (points, 3).
    row_starts, neighbours: the edges.
    muscle_length: per edge; times the muscle's slowness along fibres, it gives the travel time.
    fast_edges, fast_length: the edges of the left and of the right Purkinje system.
    dipole: (3, points); times the transmembrane potentials, it gives the heart's dipole.
    """

    points: Floats
    row_starts: Integers
    neighbours: Integers
    muscle_length: Floats
    fast_edges: tuple[Integers, ...]
    fast_length: tuple[Floats, ...]
    dipole: Floats


@cache
def ventricles() -> Ventricles:
    spans = [np.arange(low, high, SPACING) for low, high in ((-71, 42), (-42, 43), (2, 86))]
    grid = np.stack(np.meshgrid(*spans, indexing="ij"), axis=-1)
    left_body = _depth(grid, *LEFT) < 1
    cavities = (_depth(grid, *LEFT) < 0, (_depth(grid, *RIGHT) < 0) & ~left_body)
    muscle = (left_body | (_depth(grid, *RIGHT) < 1)) & ~cavities[0] & ~cavities[1]
    linings = [ndimage.binary_dilation(cavity)[muscle] for cavity in cavities]
    points = grid[muscle]
    start, end = _edges(muscle)
    along = points[end] - points[start]
    length = np.linalg.norm(along, axis=1)
    on_fibre = np.sum(along * _fibres((points[start] + points[end]) / 2), axis=1)
    muscle_length = np.sqrt(on_fibre**2 + (length**2 - on_fibre**2) / CROSS_FIBRE_SPEED**2)

    roots: list[int] = []
    fast_edges, fast_length = [], []
    for lining, branches in zip(linings, (LEFT_ROOTS, RIGHT_ROOTS), strict=True):
        layer = np.flatnonzero(lining[start] & lining[end])
        fast_edges.append(np.r_[layer, len(start) + len(roots) + np.arange(len(branches))])
        fast_length.append(np.r_[length[layer], [branch for _, branch in branches]])
        for place, _ in branches:
            distance = np.linalg.norm(points - place, axis=1)
            roots.append(int(np.where(lining, distance, np.inf).argmin()))

    dipole = np.zeros_like(points)
    faces = np.isclose(length, SPACING)
    np.add.at(dipole, start[faces], along[faces] * SPACING)
    row_starts = np.r_[np.searchsorted(start, np.arange(len(points) + 1)), len(start) + len(roots)]
    return Ventricles(
        points,
        row_starts.astype(np.int32),
        np.r_[end, roots].astype(np.int32),
        np.r_[muscle_length, np.full(len(roots), np.inf)],  # the bundles are insulated
        tuple(fast_edges),
        tuple(fast_length),
        dipole.T,
    )


def _depth(points: Floats, centre: float, cavity: Floats, wall: float) -> Floats:
    """0 on a ventricle's inner surface and 1 on its outer one."""
    offset = points - (centre, 0, 0)
    inner = np.linalg.norm(offset / cavity, axis=-1)
    outer = np.linalg.norm(offset / (cavity + wall), axis=-1)
    return (inner - 1) * outer / (inner - outer)


def _edges(muscle: Flags) -> tuple[Integers, Integers]:
    """From each point to its 26 neighbours, sorted by start."""
    numbers = np.full(muscle.shape, -1)
    numbers[muscle] = np.arange(muscle.sum())
    offsets = np.array([step for step in product((-1, 0, 1), repeat=3) if any(step)])
    cells = np.argwhere(muscle)[:, None] + offsets + 1
    around = np.pad(numbers, 1, constant_values=-1)[tuple(cells.transpose(2, 0, 1))]
    return np.nonzero(around >= 0)[0], around[around >= 0]


def _fibres(points: Floats) -> Floats:
    """Unit vectors that wind around the ventricle in whose wall each point lies."""
    fibres = np.empty_like(points)
    in_left = _depth(points, *LEFT) < 1
    for chosen, (centre, cavity, wall) in ((in_left, LEFT), (~in_left, RIGHT)):
        outward = (points[chosen] - (centre, 0, 0)) / (cavity + wall / 2) ** 2
        outward /= np.linalg.norm(outward, axis=1, keepdims=True)
        around = np.cross((0, 0, 1), outward)
        around /= np.linalg.norm(around, axis=1, keepdims=True)
        depth = _depth(points[chosen], centre, cavity, wall).clip(0, 1)
        helix = (HELIX_ANGLE * (1 - 2 * depth))[:, None]
        fibres[chosen] = np.cos(helix) * around + np.sin(helix) * np.cross(outward, around)
    return fibres
