"""The kernel of the Jacobian.

By reciprocity, the potential between two electrodes changes with an element's log resistivity by
the energy product of their two fields in it. That product is a dot product of four features for
each wavenumber. It is formed for tiles of 2 x 4 electrodes and blocks of 8 layers at a time, and a
reading is then a sum of four products.
"""

from typing import NamedTuple

import numpy as np

from backsolve.arrays import Floats, Integers
from backsolve.imaging.physics.lanes import fill, load, store
from backsolve.imaging.physics.resistivity.potentials import PANEL
from backsolve.running.kernels import njit

BLOCK = 8
_QUAD = 4 * BLOCK
_TILE = 2 * _QUAD


class Plan(NamedTuple):
    """What the kernel needs that no model changes. Ranges are (first, one past the last)."""

    roots: Floats  # (mesh columns, blocks, waves, 5, BLOCK): what turns potentials into features
    waves: Integers  # (blocks,): how many wavenumbers reach this deep
    mesh_columns: Integers  # (grid columns + 1,): where each grid column starts in the mesh
    layer_of: Integers  # (mesh layers,): the grid layer
    field_rows: Integers  # (panels,): add a mesh column to get its row of `fields`
    panel_ranges: Integers  # (panels, 2), in grid columns
    tiles: Integers  # (tiles, 2): the first of its two electrodes, and of its four
    tile_ranges: Integers  # (tiles, 2), in grid columns
    slots: Integers  # (readings, 4): 8 * tile + place in the tile, for each term
    reading_ranges: Integers  # (readings, 2), in grid columns
    row_starts: Integers  # (readings + 1,), in the Jacobian's values


@njit(cache=True)
def fill_jacobian(
    values: Floats, plan: Plan, fields: Floats, conductivity: Floats, weights: Floats
) -> None:
    """fields: (rows, PANEL, waves, layers + 1 or more). conductivity: (mesh columns, blocks, 8).

    weights: (readings, 4), of each term. All numbers are single precision.
    """
    blocks, waves = plan.roots.shape[1:3]
    features = np.zeros((len(plan.field_rows) * PANEL // 4, 4 * waves, _QUAD), np.float32)
    products = np.zeros((blocks, len(plan.tiles), _TILE), np.float32)
    for column in range(len(plan.mesh_columns) - 1):
        first = plan.mesh_columns[column]
        for strip in range(first, plan.mesh_columns[column + 1]):
            for block in range(blocks):
                _find_features(features, plan, fields, column, strip, block)
                sigma = conductivity[strip, block]
                _multiply(products[block], plan, features, sigma, column, block, strip > first)
        _combine(values, plan, products, weights, column)


@njit(inline="always")
def _find_features(
    features: Floats, plan: Plan, fields: Floats, column: int, strip: int, block: int
) -> None:
    roots, ranges = plan.roots, plan.panel_ranges
    waves, height = fields.shape[2:]
    next_column = PANEL * waves * height
    for panel in range(len(ranges)):
        if not ranges[panel, 0] <= column < ranges[panel, 1]:
            continue
        for wave in range(plan.waves[block]):
            root = ((strip * roots.shape[1] + block) * waves + wave) * 5 * BLOCK
            mean = load(roots, root, BLOCK, BLOCK)
            across = load(roots, root + BLOCK, BLOCK, BLOCK)
            down = load(roots, root + 2 * BLOCK, BLOCK, BLOCK)
            shear = load(roots, root + 3 * BLOCK, BLOCK, BLOCK)
            twist = load(roots, root + 4 * BLOCK, BLOCK, BLOCK)
            corner = (plan.field_rows[panel] + strip) * next_column + wave * height + block * BLOCK
            for lane in range(PANEL):
                at = corner + lane * waves * height
                upper_left = load(fields, at, BLOCK, BLOCK)
                lower_left = load(fields, at + 1, BLOCK, BLOCK)
                upper_right = load(fields, at + next_column, BLOCK, BLOCK)
                lower_right = load(fields, at + next_column + 1, BLOCK, BLOCK)
                left, right = upper_left + lower_left, upper_right + lower_right
                left_drop, right_drop = lower_left - upper_left, lower_right - upper_right
                drop = left_drop + right_drop
                quad = panel * (PANEL // 4) + (lane >> 2)
                to = (quad * waves + wave) * 4 * _QUAD + (lane & 3) * BLOCK
                store(features, to, mean * (left + right))
                store(features, to + _QUAD, across * (right - left) + shear * drop)
                store(features, to + 2 * _QUAD, down * drop)
                store(features, to + 3 * _QUAD, twist * (right_drop - left_drop))


@njit(inline="always")
def _multiply(
    products: Floats,
    plan: Plan,
    features: Floats,
    conductivity: Floats,
    column: int,
    block: int,
    add: bool,
) -> None:
    tiles, ranges, count = plan.tiles, plan.tile_ranges, 4 * plan.waves[block]
    quad_size = features.shape[1] * _QUAD
    sigma = load(conductivity, 0, BLOCK, _QUAD)
    for tile in range(len(tiles)):
        if not ranges[tile, 0] <= column < ranges[tile, 1]:
            continue
        two = (tiles[tile, 0] >> 2) * quad_size + (tiles[tile, 0] & 3) * BLOCK
        four = (tiles[tile, 1] >> 2) * quad_size
        first = second = fill(np.float32(0), _QUAD)
        for feature in range(count):
            at = feature * _QUAD
            others = load(features, four + at, _QUAD, _QUAD)
            first = first + load(features, two + at, BLOCK, _QUAD) * others
            second = second + load(features, two + at + BLOCK, BLOCK, _QUAD) * others
        first, second = first * sigma, second * sigma
        if add:
            first = first + load(products, tile * _TILE, _QUAD, _QUAD)
            second = second + load(products, tile * _TILE + _QUAD, _QUAD, _QUAD)
        store(products, tile * _TILE, first)
        store(products, tile * _TILE + _QUAD, second)


@njit(inline="always")
def _combine(values: Floats, plan: Plan, products: Floats, weights: Floats, column: int) -> None:
    """Sum each reading's terms, and the mesh's layers into the grid's."""
    slots, ranges, layer_of, row_starts = (
        plan.slots,
        plan.reading_ranges,
        plan.layer_of,
        plan.row_starts,
    )
    layers = layer_of[-1] + 1
    same_layers = layers >= BLOCK and layer_of[layers - 1] == layers - 1
    strip = np.empty(len(products) * BLOCK, np.float32)
    for reading in range(len(slots)):
        if not ranges[reading, 0] <= column < ranges[reading, 1]:
            continue
        to = row_starts[reading] + (column - ranges[reading, 0]) * layers
        room = row_starts[reading + 1] - to
        # Lanes that spill past this column are overwritten by the next.
        direct = same_layers and room >= len(strip)
        for block in range(len(products)):
            total = fill(np.float32(0), BLOCK)
            for term in range(4):
                at = block * products.shape[1] * _TILE + slots[reading, term] * BLOCK
                weight = load(weights, 4 * reading + term, 1, BLOCK)
                total = total + weight * load(products, at, BLOCK, BLOCK)
            store(strip, block * BLOCK, total)
            if direct:
                store(values, to + block * BLOCK, total)
        if direct:
            deepest = np.float32(0)
            for layer in range(layers - 1, len(layer_of)):
                deepest += strip[np.uintp(layer)]
            values[np.uintp(to + layers - 1)] = deepest
        else:
            for layer in range(layers):
                values[np.uintp(to + layer)] = 0
            for layer in range(len(layer_of)):
                values[np.uintp(to + layer_of[layer])] += strip[layer]
