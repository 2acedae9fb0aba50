"""The refraction physics: times, their derivatives and the rays."""

from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array

from backsolve.arrays import Floats, Integers
from backsolve.imaging.geometry import offsets
from backsolve.imaging.grid import Grid
from backsolve.imaging.physics.base import Jacobian, Physics
from backsolve.imaging.physics.refraction import paths, spread
from backsolve.imaging.physics.refraction.graph import build_graph
from backsolve.imaging.physics.refraction.lanes import SHOTS_AT_ONCE
from backsolve.imaging.physics.refraction.lattice import DRAFT, FINE, lay_lattice
from backsolve.imaging.physics.refraction.slowness import SlownessMap
from backsolve.imaging.survey import REMOTE, Survey

MARGIN_COLUMNS = 16  # how far a ray may stray beyond its batch's stations


@dataclass(frozen=True, eq=False)
class _Batch:
    """Neighbouring sources that are swept together, over the columns that begin at `first`."""

    sources: Integers
    first: Integers
    readings: Integers
    receivers: Integers
    shots: Integers


class Refraction(Physics):
    """First arrivals between stations on the ground. A model is log velocity; data are seconds."""

    quantity = "velocity"
    unit = "m/s"

    def __init__(self, survey: Survey, grid: Grid, *, draft: bool = False) -> None:
        super().__init__(survey, grid, draft=draft)
        fineness = DRAFT if draft else FINE
        self._lattice = lay_lattice(survey, grid, fineness)
        self._graph = build_graph(self._lattice, fineness)
        self._slowness = SlownessMap(self._lattice, grid)
        self._batches = self._batch_shots()
        self._traced_order = np.concatenate([batch.readings for batch in self._batches])

    @staticmethod
    def choose_grid(survey: Survey) -> Grid:
        return spread.choose_grid(survey)

    def starting_model(self) -> Floats:
        """Velocity that rises steadily with depth, as far down as the longest ray would dive."""
        valid = self.survey.valid
        offset = offsets(self.survey.stations, self.survey.layout)[valid]
        speed, gradient = spread.fit_gradient(offset, self.observed()[0][valid])
        fastest = np.hypot(speed, gradient * offset.max() / 2)
        profile = np.minimum(speed + gradient * self.grid.depth, fastest)
        return np.tile(np.log(profile), self.grid.shape[0])

    def observed(self) -> tuple[Floats, Floats]:
        readings = self.survey.readings
        return readings["value"].to_numpy(dtype=float), readings["error"].to_numpy(dtype=float)

    def response(self, model: Floats) -> Floats:
        delays = self._graph.lengths @ self._slowness(model)[0]
        return self._times(delays, *self._trace(delays))

    def predict(self, model: Floats) -> Floats:
        return np.where((self.survey.layout == REMOTE).any(axis=1), np.nan, self.response(model))

    def linearise(self, model: Floats) -> tuple[Floats, Jacobian]:
        lengths = self._graph.lengths
        slowness, rates = self._slowness(model)
        delays = lengths @ slowness
        starts, path = self._trace(delays)
        crossings = starts, path, lengths.indptr, lengths.indices.view(np.uint32), lengths.data
        rows = np.zeros(len(starts), dtype=np.int32)
        room, complete = 12 * len(path) + self.grid.size, False
        while not complete:
            cells, values = np.empty(room, dtype=np.int32), np.empty(room)
            sums = np.full(self.grid.size, np.nan)
            complete = paths.differentiate(
                *crossings, self._slowness.cells, rates, sums, cells, values, rows
            )
            room *= 3
        shape = len(rows) - 1, self.grid.size
        jacobian = csr_array((values[: rows[-1]], cells[: rows[-1]], rows), shape=shape)
        return self._times(delays, starts, path), jacobian[np.argsort(self._traced_order)]

    def rays(self, model: Floats) -> list[Floats]:
        """For each reading, the corners of its ray as (x, elevation), from shot to geophone."""
        lattice = self._lattice
        column, row = lattice.nodes()
        places = np.column_stack(
            [lattice.x[column], lattice.elevation[column] - lattice.depth[row]]
        )
        starts, path = self._trace(self._graph.lengths @ self._slowness(model)[0])
        both_ends = self._graph.ends[path].sum(axis=1).tolist()
        receivers = np.concatenate([batch.receivers for batch in self._batches])
        shots = lattice.first_nodes[self._station_columns()[:, 0]]
        rays = []
        for reading, ray in enumerate(np.argsort(self._traced_order)):
            nodes = [int(receivers[ray])]
            for ends in both_ends[starts[ray] : starts[ray + 1]]:
                nodes.append(ends - nodes[-1])
            rays.append(places[nodes if nodes[0] == shots[reading] else nodes[::-1]])
        return rays

    def _station_columns(self) -> Integers:
        return self._lattice.nearest_column(self.survey.stations[self.survey.layout, 0])

    def _batch_shots(self) -> list[_Batch]:
        # Times are reciprocal, so the sources are whichever end has fewer places.
        sources, receivers = sorted(self._station_columns().T, key=lambda end: len(np.unique(end)))
        columns, shot = np.unique(sources, return_inverse=True)
        first, by_shot = self._lattice.first_nodes, np.argsort(shot, kind="stable")
        breaks = np.arange(SHOTS_AT_ONCE, len(columns), SHOTS_AT_ONCE)
        groups = np.split(by_shot, np.searchsorted(shot[by_shot], breaks))
        batches = []
        for own, readings in zip(np.split(columns, breaks), groups, strict=True):
            used = np.r_[own, receivers[readings]]
            window = first[max(0, used.min() - MARGIN_COLUMNS) : used.max() + MARGIN_COLUMNS + 2]
            ends = first[receivers[readings]]
            batches.append(
                _Batch(first[own], window, readings, ends, shot[readings] % SHOTS_AT_ONCE)
            )
        return batches

    def _trace(self, delays: Floats) -> tuple[Integers, Integers]:
        """Where each ray's edges start, and those edges. Rays come in `_traced_order`."""
        graph = self._graph.starts, self._graph.neighbours, self._graph.edges, delays
        shape = self._lattice.first_nodes[-1], SHOTS_AT_ONCE
        times, links = np.full(shape, np.inf), np.full(shape, -1, dtype=np.int32)
        traced = []
        for batch in self._batches:
            times[batch.sources, np.arange(len(batch.sources))] = 0
            paths.sweep(batch.first, *graph, times)
            traced.append(paths.trace(*graph, times, links, batch.receivers, batch.shots))
            window = slice(batch.first[0], batch.first[-1])
            times[window], links[window] = np.inf, -1
        counts, path = (np.concatenate(part) for part in zip(*traced, strict=True))
        return np.append(0, np.cumsum(counts)), path

    def _times(self, delays: Floats, starts: Integers, path: Integers) -> Floats:
        readings = np.repeat(self._traced_order, np.diff(starts))
        return np.bincount(readings, delays[path], minlength=len(starts) - 1).astype(float)
