"""Where to begin: among the logged runs whose outputs resemble the measurements."""

from collections.abc import Iterator

import numpy as np

from backsolve.arrays import Floats, Integers
from backsolve.calibration.agents.tabular.exploration import Log
from backsolve.calibration.agents.tabular.policy import cluster
from backsolve.calibration.agents.tabular.readout import Readout
from backsolve.calibration.case import Case

FIRST_NEIGHBOURS = 8
LATER_NEIGHBOURS = (8, 16, 32, 64, 128, 256, 512)
PER_CLUSTER = 4
DOUBT = 0.3  # the share by which a correction for context may be off


def context_slopes(log: Log) -> Floats:
    """(context, columns): how the outputs move with the context, on the whole."""
    context = log.context[log.walks]
    spread = context.std(axis=0)
    spread[spread == 0] = np.inf
    terms = np.c_[(context - context.mean(axis=0)) / spread, log.points, np.ones(len(context))]
    slopes = np.zeros((len(spread), log.outputs.shape[1]))
    for column, values in enumerate(log.outputs.T):
        if len(spread) and (known := np.isfinite(values)).any():
            slopes[:, column] = np.linalg.lstsq(terms[known], values[known])[0][: len(spread)]
    return slopes / spread[:, None]


def data_driven_starts(
    log: Log,
    readout: Readout,
    slopes: Floats,
    case: Case,
    columns: Integers,
    rng: np.random.Generator,
) -> Iterator[Floats]:
    """Clusters of similar runs, largest first. When they run out, of less similar ones."""
    tolerances = readout.tolerances(case)[columns]
    shifts = ((case.context - log.context) @ slopes[:, columns])[log.walks]
    gaps = log.outputs[:, columns] + shifts - readout.measured(case)[columns]
    squares = readout.wrapped(gaps, columns) ** 2 + (DOUBT * shifts) ** 2
    order = np.argsort(np.sum(squares / tolerances**2, axis=1))
    # The runs of one walk lie close together, so after the nearest few each walk counts once.
    one_per_walk = order[np.sort(np.unique(log.walks[order], return_index=True)[1])]
    for similar in (
        order[:FIRST_NEIGHBOURS],
        *(one_per_walk[:count] for count in LATER_NEIGHBOURS),
    ):
        centres, sizes = cluster(log.points[similar], max(1, len(similar) // PER_CLUSTER), rng)
        yield from centres[np.argsort(-sizes, kind="stable")].clip(0, 1)
    yield from random_starts(log.points.shape[1], rng)


def random_starts(size: int, rng: np.random.Generator) -> Iterator[Floats]:
    while True:
        yield rng.random(size)
