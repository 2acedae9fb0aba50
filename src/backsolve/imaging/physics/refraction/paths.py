"""Kernels that find the quickest paths from several shots at once, and what they depend on."""

import numpy as np

from backsolve.arrays import Floats, Integers
from backsolve.imaging.physics.lanes import fill, load, minimum, store
from backsolve.running.kernels import njit

# Three sweeps find nearly every ray, even one that sets off the wrong way and doubles back.
SWEEPS = 3
SHOTS_AT_ONCE = 16


@njit(inline="always")
def _relax(times: Floats, node: int, neighbour: int, delay: float) -> None:
    """``times[node] = minimum(times[node], times[neighbour] + delay)``, for all shots at once."""
    lanes = SHOTS_AT_ONCE
    offered = load(times, neighbour * lanes, lanes, lanes) + fill(delay, lanes)
    store(times, node * lanes, minimum(offered, load(times, node * lanes, lanes, lanes)))


# It allocates nothing, and counting references to `times` would triple its time.
@njit(cache=True, _nrt=False)
def sweep(
    first: Integers,
    starts: Integers,
    neighbours: Integers,
    edges: Integers,
    delays: Floats,
    times: Floats,
) -> None:
    """Lower `times` (nodes, shots) to the first arrivals, in the columns that begin at `first`."""
    columns = len(first) - 1
    for turn in range(SWEEPS):
        back = turn % 2
        for step in range(columns):
            column = columns - 1 - step if back else step
            top, bottom = first[column], first[column + 1] - 1
            for k in range(bottom - top + 1):
                node = bottom - k if back else top + k
                for link in range(starts[2 * node + back], starts[2 * node + back + 1]):
                    _relax(times, node, neighbours[link], delays[edges[link]])
            # Then along the column the other way.
            for k in range(1, bottom - top + 1):
                node = top + k if back else bottom - k
                link = starts[2 * node + 1 - back]
                _relax(times, node, neighbours[link], delays[edges[link]])


@njit(cache=True)
def trace(
    starts: Integers,
    neighbours: Integers,
    edges: Integers,
    delays: Floats,
    times: Floats,
    links: Integers,
    receivers: Integers,
    shots: Integers,
) -> tuple[Integers, Integers]:
    """Follow each ray back from its receiver. Returns how many edges each has, and the edges.

    links: (nodes, shots), -1 until the way back from that node is known; rays share most of theirs.
    """
    counts = np.empty(len(receivers), dtype=np.int64)
    total = 0
    for ray in range(len(receivers)):
        node, shot, count = receivers[ray], shots[ray], 0
        while times[node, shot] > 0:
            if links[node, shot] < 0:
                earliest = np.inf
                for link in range(starts[2 * node], starts[2 * node + 2]):
                    departure = times[neighbours[link], shot]
                    arrival = departure + delays[edges[link]]
                    if arrival < earliest and departure < times[node, shot]:
                        earliest, links[node, shot] = arrival, link
                if earliest == np.inf:
                    break
            node = neighbours[links[node, shot]]
            count += 1
        counts[ray] = count
        total += count
    path = np.empty(total, dtype=np.int64)
    total = 0
    for ray in range(len(receivers)):
        node = receivers[ray]
        for _ in range(counts[ray]):
            link = links[node, shots[ray]]
            path[total], node = edges[link], neighbours[link]
            total += 1
    return counts, path


@njit(cache=True)
def differentiate(
    rays: Integers,
    path_starts: Integers,
    path: Integers,
    edge_starts: Integers,
    points: Integers,
    lengths: Floats,
    cells: Integers,
    rates: Floats,
    sums: Floats,
    found: Integers,
    values: Floats,
    row_starts: Integers,
) -> bool:
    """The derivatives of `rays` by cell, as the sparse rows `values`, `found` and `row_starts`.

    cells, rates: (lattice points, 4), the derivatives of each point's slowness.
    sums: (cells,), NaN wherever the ray in hand has not been.
    Returns whether there was room for them all.
    """
    count = 0
    for row, ray in enumerate(rays):
        if count + len(sums) > len(found):
            return False
        for edge in path[path_starts[ray] : path_starts[ray + 1]]:
            for entry in range(edge_starts[edge], edge_starts[edge + 1]):
                point, length = points[entry], lengths[entry]
                for corner in range(4):
                    cell, change = cells[point, corner], length * rates[point, corner]
                    if not np.isnan(sums[cell]):
                        sums[cell] += change
                    elif change < 0 or change > 0:
                        sums[cell], found[count] = change, cell
                        count += 1
        for entry in range(row_starts[row], count):
            values[entry], sums[found[entry]] = sums[found[entry]], np.nan
        row_starts[row + 1] = count
    return True
