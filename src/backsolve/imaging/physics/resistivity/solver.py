"""Potentials between electrodes on one mesh, and their derivatives."""

from functools import cached_property

import numpy as np
from scipy.sparse import csr_array

from backsolve.arrays import Floats, Integers
from backsolve.imaging.grid import Grid
from backsolve.imaging.physics.base import Jacobian
from backsolve.imaging.physics.resistivity import potentials
from backsolve.imaging.physics.resistivity.electrodes import Electrodes
from backsolve.imaging.physics.resistivity.mesh import Mesh
from backsolve.imaging.physics.resistivity.potentials import PANEL
from backsolve.imaging.physics.resistivity.sensitivity import BLOCK, Plan, fill_jacobian

# On a long line, in lengths of a reading: how far to each side its Jacobian goes, and how far off
# the ground may be held at zero. That must be far, since a reading is a small difference of terms.
SENSITIVE_REACH, _FIELD_REACH = 0.7, 12.0
# A wavenumber k adds about exp(-2 k depth) to the Jacobian, and is left out beyond this k depth.
_FADED = 5.0


class Solver:
    """With `banded`, each field is followed only as far as it matters; the Jacobian is sparse.

    It keeps its work arrays between calls, so one thread may use it at a time.
    """

    def __init__(
        self,
        electrodes: Electrodes,
        mesh: Mesh,
        grid: Grid,
        transform: tuple[Floats, Floats],
        *,
        banded: bool,
    ) -> None:
        self.electrodes, self.mesh, self.grid, self.banded = electrodes, mesh, grid, banded
        self.wavenumbers, self.wave_weights = transform
        self.energy = mesh.energy(self.wavenumbers)
        self.column_of, self.layer_of = mesh.cells(grid)
        self.mesh_columns = np.searchsorted(self.column_of, np.arange(grid.shape[0] + 1))
        self.nodes = np.searchsorted(mesh.x, electrodes.x) * mesh.shape[1]
        self.band, self.panel = potentials.allocate(*mesh.shape)
        panels = -(-len(self.nodes) // PANEL)
        self.panel_ranges, followed = (
            _cover(electrodes.pairs // PANEL, self._ranges(reach), panels)
            for reach in (SENSITIVE_REACH, _FIELD_REACH)
        )
        # In mesh columns: the first and last whose fields are kept, and the last that is solved.
        self.spans = self.mesh_columns[np.column_stack([self.panel_ranges, followed[:, 1]])]

        # Where each distinct pair is found among the potentials of its first electrode's panel.
        count = len(self.nodes)
        keys, self.pair_of = np.unique(electrodes.pairs @ [count, 1], return_inverse=True)
        source, receiver = np.divmod(keys, count)
        self.ghosts = self.band.shape[1] - PANEL
        self.pair_places = (self.ghosts + self.nodes[receiver]) * PANEL + source % PANEL
        self.pair_starts = np.searchsorted(source, np.arange(panels + 1) * PANEL)

    def resistances(self, model: Floats, *, keep_fields: bool = False) -> Floats:
        """Each reading over an earth whose log resistivities lie around zero."""
        conductivity = self._conductivity(model)
        layers = self.mesh.shape[1]
        between = np.zeros(len(self.pair_places))
        for wave, weight in enumerate(self.wave_weights):
            potentials.factor(self.band, self.energy[wave], conductivity)
            for panel, (left, right, end) in enumerate(self.spans.tolist()):
                sources = self.nodes[panel * PANEL : (panel + 1) * PANEL]
                first, last = left * layers if keep_fields else sources[0], (right + 1) * layers
                potentials.solve(self.band, self.panel, sources, first, (end + 1) * layers)
                pairs = slice(*self.pair_starts[panel : panel + 2])
                between[pairs] += weight * self.panel.take(self.pair_places[pairs])
                if keep_fields:
                    solved = self.panel[self.ghosts + first : self.ghosts + last]
                    kept = self._fields[self._plan.field_rows[panel] + left :]
                    potentials.keep_fields(solved.reshape(-1, layers, PANEL), kept, wave)
        return np.einsum("rt,rt->r", between[self.pair_of], self.electrodes.weights) / 2

    def jacobian(self, model: Floats, scale: Floats) -> Jacobian:
        """Of `scale` times the resistances last found with `keep_fields`, in single precision."""
        plan = self._plan
        conductivity = _in_blocks(self._conductivity(model))
        weights = (self.electrodes.weights * scale[:, None] / 2).astype(np.float32, order="C")
        values = np.empty(plan.row_starts[-1], np.float32)
        fill_jacobian(values, plan, self._fields, conductivity, weights)
        shape = (len(weights), self.grid.size)
        if not self.banded:
            return values.reshape(shape)
        return csr_array((values, self._indices, plan.row_starts.astype(np.int32)), shape=shape)

    def _conductivity(self, model: Floats) -> Floats:
        cells = np.exp(-model).reshape(self.grid.shape)
        return cells.take(self.column_of, axis=0).take(self.layer_of, axis=1)

    def _ranges(self, reach: float) -> Integers:
        """(readings, 2): the grid columns within `reach` lengths of each reading."""
        extents = self.electrodes.extents
        lengths = np.diff(extents)
        # The shortest readings would otherwise lose more of their sensitivity than is worth saving.
        margin = reach * np.maximum(lengths, lengths.max() / 8) if self.banded else np.inf
        columns = np.searchsorted(self.grid.x_edges[1:-1], extents + margin * np.array([-1, 1]))
        return columns + np.array([0, 1])

    @cached_property
    def _plan(self) -> Plan:
        pairs, ranges = self.electrodes.pairs, self._ranges(SENSITIVE_REACH)
        count = len(self.nodes)
        keys, tile_of = np.unique(pairs // [2, 4] * [2, 4] @ [count, 1], return_inverse=True)
        left, right = self.mesh_columns[self.panel_ranges].T
        tops = self.mesh.depth[:-1:BLOCK]
        return Plan(
            roots=self._roots(),
            waves=(np.outer(tops, self.wavenumbers) < _FADED).sum(axis=1),
            mesh_columns=self.mesh_columns,
            layer_of=self.layer_of,
            field_rows=np.cumsum(right + 1 - left) - right - 1,
            panel_ranges=self.panel_ranges,
            tiles=np.column_stack(np.divmod(keys, count)),
            tile_ranges=_cover(tile_of, ranges, len(keys)),
            slots=np.ascontiguousarray(8 * tile_of + pairs % [2, 4] @ [4, 1]),
            reading_ranges=ranges,
            row_starts=np.append(0, np.cumsum(np.diff(ranges) * self.grid.shape[1])),
        )

    def _roots(self) -> Floats:
        """Write each element's energy as a sum of four squares."""
        weighted = self.energy * self.wave_weights[:, None, None, None]
        mean, across, down, shear, twist = np.moveaxis(weighted, 3, 0)
        down = down - shear**2 / across
        roots = [*np.sqrt([mean, across, down]), shear / np.sqrt(across), np.sqrt(twist)]
        return np.ascontiguousarray(_in_blocks(np.array(roots)).transpose(2, 3, 1, 0, 4))

    @cached_property
    def _fields(self) -> Floats:
        rows = (np.diff(self.mesh_columns[self.panel_ranges]) + 1).sum()
        height = self._plan.roots.shape[1] * BLOCK + 1
        return np.zeros((rows, PANEL, len(self.wavenumbers), height), np.float32)

    @cached_property
    def _indices(self) -> Integers:
        cells = self._plan.reading_ranges * self.grid.shape[1]
        numbers = np.arange(self.grid.size, dtype=np.int32)
        return np.concatenate([numbers[first:last] for first, last in cells.tolist()])


def _cover(groups: Integers, ranges: Integers, count: int) -> Integers:
    """(count, 2): for each group, the range that covers those of all readings that use it."""
    members = groups.reshape(len(ranges), -1)
    first, last = np.full(count, ranges.max()), np.zeros(count, dtype=int)
    np.minimum.at(first, members.ravel(), ranges[:, 0].repeat(members.shape[1]))
    np.maximum.at(last, members.ravel(), ranges[:, 1].repeat(members.shape[1]))
    return np.column_stack([first, last])


def _in_blocks(array: Floats) -> Floats:
    """Cut the last axis into blocks of single-precision lanes, filled up with zeros."""
    *leading, layers = array.shape
    blocks = np.zeros((*leading, -(-layers // BLOCK) * BLOCK), np.float32)
    blocks[..., :layers] = array
    return blocks.reshape(*leading, -1, BLOCK)
