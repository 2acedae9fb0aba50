"""What a mesh would give for level, uniform ground.

There the system separates: each mode of the layers leaves a tridiagonal system along the line,
whose inverse is a running product. That is twenty times quicker than the general solve.
"""

import numpy as np
from scipy.linalg import eigh

from backsolve.arrays import Floats, Integers
from backsolve.imaging.physics.resistivity.electrodes import Electrodes
from backsolve.imaging.physics.resistivity.mesh import Mesh
from backsolve.running.kernels import njit


def level_resistances(
    electrodes: Electrodes, mesh: Mesh, transform: tuple[Floats, Floats]
) -> Floats:
    """Each reading at 1 ohm m."""
    wavenumbers, weights = transform
    stiffness, mass = (_dense(part) for part in _matrices(mesh.depth, mesh.depth_rule))
    masses, modes = eigh(mass, stiffness, check_finite=False)
    stiffness_share = np.tile(masses, len(wavenumbers))
    mass_share = 1 + np.outer(wavenumbers**2, masses).ravel()
    stiffness, mass = _matrices(mesh.x, mesh.x_rule)
    diagonal, link = stiffness[..., None] * stiffness_share + mass[..., None] * mass_share
    source, receiver = electrodes.pairs[..., 0], electrodes.pairs[..., 1]
    between = np.zeros((len(electrodes.x), (receiver - source).max() + 1))
    strengths = np.outer(weights, modes[0] ** 2).ravel()
    _sum_modes(between, diagonal, link, strengths, np.searchsorted(mesh.x, electrodes.x))
    return np.einsum("rt,rt->r", between[source, receiver - source], electrodes.weights) / 2


def _matrices(edges: Floats, rule: Floats) -> tuple[Floats, Floats]:
    """1D stiffness and mass, each (2, nodes): the diagonal, and the link to the next node."""
    size = np.diff(edges)

    def assemble(own: Floats, link: Floats) -> Floats:
        return np.array([np.append(own, 0) + np.append(0, own), np.append(link, 0)])

    return assemble(1 / size, -1 / size), assemble(size * (1 + rule) / 4, size * (1 - rule) / 4)


def _dense(bands: Floats) -> Floats:
    """The lower triangle, without the bottom node."""
    return np.diag(bands[0, :-1]) + np.diag(bands[1, :-2], -1)


@njit(cache=True, error_model="numpy")
def _sum_modes(
    between: Floats, diagonal: Floats, link: Floats, strengths: Floats, nodes: Integers
) -> None:
    """between[e, d]: the potential of electrode e at e + d. diagonal, link: (nodes, modes)."""
    count, modes = diagonal.shape
    from_left, from_right = diagonal.copy(), diagonal.copy()
    for node in range(1, count):
        back = count - 1 - node
        for mode in range(modes):
            from_left[node, mode] -= link[node - 1, mode] ** 2 / from_left[node - 1, mode]
            from_right[back, mode] -= link[back, mode] ** 2 / from_right[back + 1, mode]
    decay = np.ones((len(nodes), modes))
    for electrode in range(1, len(nodes)):
        for node in range(nodes[electrode - 1], nodes[electrode]):
            for mode in range(modes):
                decay[electrode, mode] *= -link[node, mode] / from_right[node + 1, mode]
    potential = np.empty(modes)
    for source in range(len(nodes)):
        node = nodes[source]
        for mode in range(modes):
            pivot = from_left[node, mode] + from_right[node, mode] - diagonal[node, mode]
            potential[mode] = strengths[mode] / pivot
        for ahead in range(1, min(between.shape[1], len(nodes) - source)):
            total = 0.0
            for mode in range(modes):
                potential[mode] = potential[mode] * decay[source + ahead, mode] + 1e-100
                total += potential[mode]
            between[source, ahead] = total
