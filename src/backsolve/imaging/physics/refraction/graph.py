"""Straight edges between the lattice's nodes, and the slownesses that each one crosses."""

from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array

from backsolve.arrays import Floats, Integers
from backsolve.imaging.physics.refraction.lattice import Fineness, Lattice
from backsolve.running.kernels import njit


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
    ends = ends[: _choose_edges(lattice.x, lattice.depth, first, turns, fineness.reach, ends)]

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
    x: Floats, depth: Floats, first: Integers, turns: Floats, reach: int, ends: Integers
) -> int:
    """Join each node to its nearest ones, and downwards to one short of each direction.

    Edges that only go down are enough, since a ray descends from both its ends.
    turns: the direction, in sectors, for evenly spaced values of dz / (dx + dz).
    """
    sectors = round(turns[-1])
    cost = np.empty(sectors + 1)
    choice = np.empty(sectors + 1, dtype=np.int64)
    count = 0
    for column in range(len(x)):
        for node in range(first[column], first[column + 1] - 1):
            ends[count, 0], ends[count, 1] = node, node + 1
            count += 1
    for column in range(len(x)):
        for node in range(first[column], first[column + 1]):
            row = node - first[column]
            for side in (-1, 1):
                for sector in range(sectors + 1):
                    cost[sector] = np.inf
                other, seen = column + side, 0
                while 0 <= other < len(x) and seen < reach:
                    height = first[other + 1] - first[other]
                    if height > row:
                        if seen == 0 and side == 1:
                            ends[count, 0], ends[count, 1] = node, first[other] + row
                            count += 1
                        seen += 1
                        dx = abs(x[other] - x[column])
                        for below in range(row + 1, min(height, row + 3 + reach - seen)):
                            dz = depth[below] - depth[row]
                            turn = turns[int(dz / (dx + dz) * (len(turns) - 1))]
                            sector = int(turn + 0.5)
                            price = (dx + dz) * (1 + 4 * (turn - sector) ** 2)
                            if price < cost[sector]:
                                cost[sector], choice[sector] = price, first[other] + below
                    other += side
                for sector in range(sectors + 1):
                    if cost[sector] < np.inf:
                        ends[count, 0] = min(node, choice[sector])
                        ends[count, 1] = max(node, choice[sector])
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
    height, count = len(depth), 0
    for edge in range(len(ends)):
        left, right = columns[ends[edge, 0]], columns[ends[edge, 1]]
        row, last = rows[ends[edge, 0]], rows[ends[edge, 1]]
        if count + 2 * (right - left + 1) * (height + 1) > len(points):
            return -1
        top = elevation[left] - depth[row]
        run, rise = x[right] - x[left], elevation[right] - depth[last] - top
        stretch = np.sqrt(run * run + rise * rise) / 2
        points[count], lengths[count] = left * height + row, 0.0
        count += 1
        # The last crossing is `done` along the edge, and shared by `share` between two entries.
        done, share, entry_depth, entry_along = 0.0, 0.0, depth[row], 0.0
        previous, partner = count - 1, count - 1
        for column in range(left + 1, right + 1):
            along = (x[column] - x[left]) / run
            exit_depth = elevation[column] - top - along * rise
            if exit_depth < -1e-9 * stretch:
                count = starts[edge]
                break
            exit_depth = depth[last] if column == right else min(max(exit_depth, 0.0), depth[-1])
            leaving = False
            while not leaving:
                sinking = row + 1 < height and depth[row + 1] < exit_depth
                if sinking or depth[row] > exit_depth:
                    crossed = row + 1 if sinking else row
                    row += 1 if sinking else -1
                    part = (depth[crossed] - entry_depth) / (exit_depth - entry_depth)
                    if part == 0:
                        continue
                    at = entry_along + part * (along - entry_along)
                    point, step = (column - 1) * height + crossed, height
                else:
                    leaving, at, point, step = True, along, column * height + row, 1
                    part = 0.0
                    if exit_depth > depth[row]:
                        part = (exit_depth - depth[row]) / (depth[row + 1] - depth[row])
                half = (at - done) * stretch
                lengths[previous] += half * (1 - share)
                lengths[partner] += half * share
                previous = partner = count
                if part < 1:
                    points[count], lengths[count] = point, half * (1 - part)
                    count += 1
                if part > 0:
                    points[count], lengths[count], partner = point + step, half * part, count
                    count += 1
                done, share = at, part
            entry_depth, entry_along = exit_depth, along
        if left == right:
            points[count], lengths[count], lengths[count - 1] = (
                left * height + last,
                stretch,
                stretch,
            )
            count += 1
        starts[edge + 1] = count
    return count
