"""Kernels that assemble, factor and solve the banded system of one wavenumber.

Nodes are numbered down each column of the mesh; the bottom row is held at zero and left out.
`band[ghosts + i, t]` is the matrix entry (i, i + t). Ghost rows of zeros at both ends, and zeros
at the end of each row, spare the loops their special cases.
"""

from typing import Any

import numpy as np

from backsolve.arrays import Floats, Integers
from backsolve.imaging.physics.lanes import fill, load, store
from backsolve.running.kernels import njit

PANEL = 16  # sources that are solved together
_NEGLIGIBLE = 1e-12  # smaller fields would give denormal products, which are slow


def allocate(columns: int, layers: int) -> tuple[Floats, Floats]:
    """Room for the band and for one panel's potentials, on a mesh of this many elements."""
    ghosts = (layers + 2) // 2 * 2
    rows = (columns + 1) * layers + 2 * ghosts
    return np.zeros((rows, ghosts + PANEL)), np.zeros((rows, PANEL))


@njit(cache=True, error_model="numpy")
def factor(band: Floats, energy: Floats, conductivity: Floats) -> None:
    """Fill `band` with the Cholesky factor, its diagonal inverted.

    energy: (columns, layers, 5), from `Mesh.energy`. conductivity: (columns, layers).
    """
    columns, layers = conductivity.shape
    width = band.shape[1]
    ghosts = width - PANEL
    band.fill(0.0)
    for column in range(columns):
        for layer in range(layers):
            sigma = conductivity[column, layer]
            mean = sigma * energy[column, layer, 0]
            across = sigma * energy[column, layer, 1]
            down = sigma * energy[column, layer, 2]
            shear = sigma * energy[column, layer, 3]
            twist = sigma * energy[column, layer, 4]
            own = mean + across + down + twist
            left = ghosts + column * layers + layer
            right = left + layers
            band[left, 0] += own + 2 * shear
            band[right, 0] += own - 2 * shear
            band[left, layers] += mean - across + down - twist
            if layer + 1 < layers:
                band[left + 1, 0] += own - 2 * shear
                band[right + 1, 0] += own + 2 * shear
                band[left + 1, layers] += mean - across + down - twist
                band[left, 1] += mean + across - down - twist
                band[right, 1] += mean + across - down - twist
                band[left, layers + 1] += mean - across - down + twist - 2 * shear
                band[left + 1, layers - 1] += mean - across - down + twist + 2 * shear
    for row in range(ghosts, len(band) - ghosts):
        at, pivot = row * width, 0.0
        for part in range(0, layers + 2, PANEL):
            count = ghosts - part
            above = at - count * (width - 1)
            rest = _eliminate(
                band, at + part, band, above, width - 1, above + part, width - 1, count
            )
            if part == 0:
                store(band, at, rest)
                pivot = 1 / np.sqrt(band[row, 0])
            store(band, at + part, rest * fill(pivot, PANEL))
        band[row, 0] = pivot


@njit(inline="always")
def _eliminate(
    rows: Floats,
    own: int,
    band: Floats,
    weight: int,
    weight_step: int,
    other: int,
    other_step: int,
    count: int,
) -> Any:
    """rows[own] less a weighted sum of an even `count` of others. Two sums hide the latency."""
    even, odd = load(rows, own, PANEL, PANEL), fill(1e-100, PANEL)
    for _ in range(count // 2):
        even = even - load(band, weight, 1, PANEL) * load(rows, other, PANEL, PANEL)
        weight, other = weight + weight_step, other + other_step
        odd = odd - load(band, weight, 1, PANEL) * load(rows, other, PANEL, PANEL)
        weight, other = weight + weight_step, other + other_step
    return even + odd


@njit(cache=True)
def solve(band: Floats, panel: Floats, sources: Integers, first: int, last: int) -> None:
    """Fill `panel` with the potentials at nodes `first` to `last` of unit currents at `sources`.

    The ground beyond `last` is held at zero.
    """
    width = band.shape[1]
    ghosts = width - PANEL
    for row in range(first, last + 2 * ghosts):
        store(panel, row * PANEL, fill(0.0, PANEL))
    for lane in range(len(sources)):
        panel[ghosts + sources[lane], lane] = 1.0
    for row in range(ghosts + sources[0], ghosts + last):
        at, above = row * width, row - ghosts
        rest = _eliminate(
            panel,
            row * PANEL,
            band,
            above * width + ghosts,
            width - 1,
            above * PANEL,
            PANEL,
            ghosts,
        )
        store(panel, row * PANEL, rest * load(band, at, 1, PANEL))
    for row in range(ghosts + last - 1, ghosts + first - 1, -1):
        at, below = row * width, row + ghosts
        rest = _eliminate(panel, row * PANEL, band, at + ghosts, -1, below * PANEL, -PANEL, ghosts)
        store(panel, row * PANEL, rest * load(band, at, 1, PANEL))


@njit(cache=True)
def keep_fields(potentials: Floats, fields: Floats, wave: int) -> None:
    """Copy (columns, layers, PANEL) potentials into (columns, PANEL, waves, padded layers)."""
    for column in range(potentials.shape[0]):
        for lane in range(PANEL):
            for layer in range(potentials.shape[1]):
                value = potentials[column, layer, lane]
                fields[column, lane, wave, layer] = value if abs(value) > _NEGLIGIBLE else 0.0
