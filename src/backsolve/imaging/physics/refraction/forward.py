"""The refraction physics: times, their derivatives and the rays."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array

from backsolve.arrays import Floats, Integers
from backsolve.imaging.geometry import offsets
from backsolve.imaging.grid import Grid
from backsolve.imaging.physics.base import Jacobian, Physics
from backsolve.imaging.physics.refraction import paths, spread
from backsolve.imaging.physics.refraction.graph import build_graph
from backsolve.imaging.physics.refraction.lattice import DRAFT, FINE, lay_lattice
from backsolve.imaging.physics.refraction.paths import SHOTS_AT_ONCE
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
        self._ray_of = np.argsort(np.concatenate([batch.readings for batch in self._batches]))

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
        arrivals = np.empty(len(self._ray_of))
        for batch, times in self._sweep(delays):
            arrivals[batch.readings] = times[batch.receivers, batch.shots]
        return arrivals

    def predict(self, model: Floats) -> Floats:
        return np.where((self.survey.layout == REMOTE).any(axis=1), np.nan, self.response(model))

    def linearise(self, model: Floats) -> tuple[Floats, Jacobian]:
        lengths = self._graph.lengths
        slowness, rates = self._slowness(model)
        arrivals, starts, path = self._trace(lengths @ slowness)
        edges = lengths.indptr, lengths.indices.view(np.uint32), lengths.data
        crossings = self._ray_of, starts, path, *edges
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
        return arrivals, jacobian

    def rays(self, model: Floats) -> list[Floats]:
        """For each reading, the corners of its ray as (x, elevation), from shot to geophone."""
        lattice = self._lattice
        column, row = lattice.nodes()
        places = np.column_stack(
            [lattice.x[column], lattice.elevation[column] - lattice.depth[row]]
        )
        _, starts, path = self._trace(self._graph.lengths @ self._slowness(model)[0])
        both_ends = self._graph.ends[path].sum(axis=1).tolist()
        receivers = np.concatenate([batch.receivers for batch in self._batches])
        shots = lattice.first_nodes[self._station_columns()[:, 0]]
        rays = []
        for reading, ray in enumerate(self._ray_of):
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

    def _sweep(self, delays: Floats) -> Iterator[tuple[_Batch, Floats]]:
        """Each batch with its times at the nodes, (nodes, shots), which the next overwrites."""
        graph = self._graph
        times = np.full((self._lattice.first_nodes[-1], SHOTS_AT_ONCE), np.inf)
        for batch in self._batches:
            times[batch.sources, np.arange(len(batch.sources))] = 0
            paths.sweep(batch.first, graph.starts, graph.neighbours, graph.edges, delays, times)
            yield batch, times
            times[batch.first[0] : batch.first[-1]] = np.inf

    def _trace(self, delays: Floats) -> tuple[Floats, Integers, Integers]:
        """The times, where each ray's edges start, and those edges. `_ray_of` numbers the rays."""
        graph = self._graph.starts, self._graph.neighbours, self._graph.edges, delays
        links = np.full((self._lattice.first_nodes[-1], SHOTS_AT_ONCE), -1, dtype=np.int32)
        arrivals, traced = np.empty(len(self._ray_of)), []
        for batch, times in self._sweep(delays):
            arrivals[batch.readings] = times[batch.receivers, batch.shots]
            traced.append(paths.trace(*graph, times, links, batch.receivers, batch.shots))
            links[batch.first[0] : batch.first[-1]] = -1
        counts, path = (np.concatenate(part) for part in zip(*traced, strict=True))
        return arrivals, np.append(0, np.cumsum(counts)), path
