"""Straight edges between the lattice's nodes, and the slownesses that each one crosses."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.sparse import csr_array

from backsolve.arrays import Floats, Integers
from backsolve.imaging.physics.refraction.lattice import Fineness, Lattice
from backsolve.running.kernels import njit

_NO_EDGE = 2**62


@dataclass(frozen=True, eq=False)
class Graph:
    """ends: (edges, 2), the nodes that each edge joins, the lower number first.

    lengths: (edges, lattice points), whose product with the slownesses is the edges' times.
    Entries `starts[2 n]` to `starts[2 n + 1]` of `neighbours` and `edges` lead from node n to
    lower numbers, and those from there to `starts[2 n + 2]` to higher ones. The first of each
    is along the node's own column, where that goes on.
    """

    ends: Integers
    lengths: csr_array
    starts: Integers
    neighbours: Integers
    edges: Integers


def build_graph(lattice: Lattice, fineness: Fineness) -> Graph:
    slopes = np.linspace(0, 1, 1024)
    turns = np.arctan2(slopes, 1 - slopes) * fineness.directions / (np.pi / 2)
    first = lattice.first_nodes
    ends = np.empty((first[-1] * (2 * fineness.directions + 4), 2), dtype=np.uint32)
    sectors = np.rint(turns).astype(np.uint32)
    prices = (1 + 4 * (turns - sectors) ** 2) * 2**29 / (np.ptp(lattice.x) + lattice.depth[-1])
    places = lattice.x, lattice.depth, first
    ends = ends[: _choose_edges(*places, sectors, prices, fineness.reach, ends)]

    geometry = lattice.x, lattice.elevation, lattice.depth, *lattice.nodes(), ends
    entries = np.zeros(len(ends) + 1, dtype=np.int32)
    room, count = 2 * fineness.reach * len(ends), -1
    while count < 0:
        points, shares = np.empty(room, dtype=np.int32), np.empty(room)
        count = _measure_edges(*geometry, entries, points, shares)
        room *= 2
    # Built empty, since SciPy would copy arrays that are part of larger ones.
    lengths = csr_array((len(ends), len(lattice.x) * len(lattice.depth)))
    lengths.data, lengths.indices, lengths.indptr = shares[:count], points[:count], entries

    starts = np.zeros(2 * first[-1] + 2, dtype=np.uint32)
    neighbours, edges = np.empty((2, 2 * len(ends)), dtype=np.uint32)
    _link_nodes(ends, entries, starts, neighbours, edges)
    return Graph(ends, lengths, starts[1:], neighbours, edges)


@njit(cache=True)
def _link_nodes(
    ends: Integers, entries: Integers, starts: Integers, neighbours: Integers, edges: Integers
) -> None:
    """Sort the edges that stay underground by node and side. `starts` has a spare first place."""
    for edge in range(len(ends)):
        if entries[edge + 1] > entries[edge]:
            starts[2 * ends[edge, 0] + 2] += 1
            starts[2 * ends[edge, 1] + 1] += 1
    for side in range(1, len(starts)):
        starts[side] += starts[side - 1]
    for edge in range(len(ends) - 1, -1, -1):
        if entries[edge + 1] > entries[edge]:
            for end in range(2):
                side = 2 * ends[edge, end] + 2 - end
                starts[side] -= 1
                neighbours[starts[side]], edges[starts[side]] = ends[edge, 1 - end], edge


@njit(cache=True, error_model="numpy")
def _choose_edges(
    x: Floats,
    depth: Floats,
    first: Integers,
    sectors: Integers,
    prices: Floats,
    reach: int,
    ends: Integers,
) -> int:
    """Join each node to its nearest ones, and downwards to one short of each direction.

    Edges that only go down are enough, since a ray descends from both its ends.
    sectors, prices: for evenly spaced dz / (dx + dz), the direction and the cost of each metre.
    """
    # A price in the upper half and a node in the lower, so that `min` chooses without a branch.
    best = np.empty(sectors[-1] + 1, dtype=np.int64)
    count = 0
    for column in range(len(x)):
        for node in range(first[column], first[column + 1] - 1):
            ends[count, 0], ends[count, 1] = node, node + 1
            count += 1
    for column in range(len(x)):
        for node in range(first[column], first[column + 1]):
            row = node - first[column]
            for side in (-1, 1):
                for sector in range(len(best)):
                    best[sector] = _NO_EDGE
                other, seen = column + side, 0
                while 0 <= other < len(x) and seen < reach:
                    height = first[other + 1] - first[other]
                    if height > row:
                        if seen == 0 and side == 1:
                            ends[count, 0], ends[count, 1] = node, first[other] + row
                            count += 1
                        seen += 1
                        dx, top, highest = abs(x[other] - x[column]), depth[row], first[other]
                        for below in range(row + 1, min(height, row + 3 + reach - seen)):
                            dz = depth[np.uintp(below)] - top
                            slope = np.uintp(int(dz / (dx + dz) * (len(sectors) - 1)))
                            offer = int((dx + dz) * prices[slope]) << 32 | highest + below
                            best[sectors[slope]] = min(best[sectors[slope]], offer)
                    other += side
                for offer in best:
                    if offer != _NO_EDGE:
                        chosen = offer & 0xFFFFFFFF
                        ends[count, 0], ends[count, 1] = min(node, chosen), max(node, chosen)
                        count += 1
    return count


@njit(cache=True, error_model="numpy")
def _measure_edges(
    x: Floats,
    elevation: Floats,
    depth: Floats,
    columns: Integers,
    rows: Integers,
    ends: Integers,
    starts: Integers,
    points: Integers,
    lengths: Floats,
) -> int:
    """Share each edge's length among lattice points, by the trapezium rule at every crossing.

    An edge that leaves the ground gets no entries. Returns their count, or -1 if out of room.
    """
    height, count = len(depth), np.uintp(0)
    per_depth = 1 / (depth[1:] - depth[:-1])
    for edge in range(len(ends)):
        left, right = columns[ends[edge, 0]], columns[ends[edge, 1]]
        row, last = rows[ends[edge, 0]], rows[ends[edge, 1]]
        if count + 2 * (right - left + 1) * (height + 1) > len(points):
            return -1
        top = elevation[left] - depth[row]
        run, rise = x[right] - x[left], elevation[right] - depth[last] - top
        stretch, per_run = np.sqrt(run * run + rise * rise) / 2, 1 / run
        # The last crossing is `done` along the edge and `share` of the way from `point` to
        # `point + step`. The one before it was `earlier` along.
        earlier, done, share, point, step = 0.0, 0.0, 0.0, left * height + row, 0
        entry_depth, entry_along, underground = depth[row], 0.0, True
        for column in range(left + 1, right + 1):
            along = (x[column] - x[left]) * per_run
            exit_depth = elevation[column] - top - along * rise
            underground &= exit_depth >= -1e-9 * stretch
            exit_depth = depth[last] if column == right else min(max(exit_depth, 0.0), depth[-1])
            per_sinking = 1 / (exit_depth - entry_depth)
            while True:
                sinking = row + 1 < height and depth[np.uintp(row + 1)] < exit_depth
                if not sinking and depth[np.uintp(row)] <= exit_depth:
                    break
                crossed = row + 1 if sinking else row
                row += 1 if sinking else -1
                part = (depth[np.uintp(crossed)] - entry_depth) * per_sinking
                if part > 0:
                    at = entry_along + part * (along - entry_along)
                    length = (at - earlier) * stretch
                    count = _enter(points, lengths, count, point, step, share, length)
                    earlier, done, share = done, at, part
                    point, step = (column - 1) * height + crossed, height
            count = _enter(points, lengths, count, point, step, share, (along - earlier) * stretch)
            earlier, done, point, step = done, along, column * height + row, 1
            share = (exit_depth - depth[np.uintp(row)]) * per_depth[np.uintp(min(row, height - 2))]
            entry_depth, entry_along = exit_depth, along
        if left == right:
            count = _enter(points, lengths, count, point, step, share, stretch)
        count = _enter(
            points, lengths, count, right * height + last, 0, 0.0, (1 - earlier) * stretch
        )
        count = count if underground else np.uintp(starts[edge])
        starts[edge + 1] = count
    return int(np.intp(count))


@njit()
def _enter(
    points: Integers,
    lengths: Floats,
    count: Any,
    point: int,
    step: int,
    share: float,
    length: float,
) -> Any:
    """Share a length between two points, without a branch. Gives the new, unsigned count."""
    points[count], lengths[count] = point, length * (1 - share)
    count += np.uintp(1)
    points[count], lengths[count] = point + step, length * share
    return count + np.uintp(share > 0)
