"""From the log to a table of action values: states, transitions, value iteration."""

import warnings
from dataclasses import dataclass

import numpy as np
from scipy.cluster.vq import kmeans2

from backsolve.arrays import Floats, Integers
from backsolve.calibration.agents.tabular.exploration import JUMP, Log
from backsolve.calibration.agents.tabular.moves import MULTIPLES
from backsolve.calibration.agents.tabular.readout import Readout
from backsolve.learning.value_iteration import action_values, transition_frequencies

DISCOUNT = 0.99
REPLAYS_PER_PAIR = 40  # of state and action
MOST_REPLAYS = 400_000
SAMPLES_PER_STATE = 20  # for clustering
JITTER = 1.5  # tolerances, around a target taken in hindsight
# Aimed at a real measurement, success is widened until this share of the steps reaches it.
ARRIVALS = 0.01
LOOSEST_REACH = 20  # tolerances; beyond it the walks never came near, and hindsight takes over


@dataclass(frozen=True, eq=False)
class Policy:
    """centres: of the states, in asinh of the misfits. values: (states, actions)."""

    centres: Floats
    values: Floats

    def action_values(self, misfits: Floats) -> Floats:
        return self.values[np.square(self.centres - np.arcsinh(misfits)).sum(axis=1).argmin()]


def learn_policy(
    log: Log, readout: Readout, columns: Integers, states: int, measured: Floats | None = None
) -> Policy:
    """The policy for cases that measure these `columns`. The same log gives the same policy.

    Random walks seldom hit a real measurement, so they are replayed in hindsight, as if outputs
    near their own had been measured. Give `measured` if every case has that one measurement.
    """
    rng = np.random.default_rng(0)
    choices = len(MULTIPLES) * log.points.shape[1]
    replays = min(REPLAYS_PER_PAIR * states * choices, MOST_REPLAYS)
    before, actions, after = _replay(log, readout, columns, measured, replays, rng)
    if not len(actions):
        return Policy(np.zeros((1, len(columns))), np.zeros((1, choices)))
    worst = np.abs(after).max(axis=1)
    reach = 1.0 if measured is None else max(1.0, float(np.quantile(worst, ARRIVALS)))
    if reach > LOOSEST_REACH:
        return learn_policy(log, readout, columns, states)

    before, after = np.arcsinh(before), np.arcsinh(after)
    centres = cluster(before[: SAMPLES_PER_STATE * states], states - 1, rng)[0]
    success = len(centres)
    transitions = transition_frequencies(
        _nearest(centres, before),
        actions,
        np.where(worst <= reach, success, _nearest(centres, after)),
        shape=(success + 1, choices),
    )
    rewards = np.r_[np.full(success, -1.0), 0.0]
    values = action_values(transitions, rewards, goal=success, discount=DISCOUNT, precision=0.1)
    return Policy(centres, values[:success])


def _nearest(centres: Floats, rows: Floats) -> Integers:
    """In blocks that fit the cache; a tree is slower in this many dimensions."""
    weights = np.c_[centres, -np.square(centres).sum(axis=1) / 2].T.astype(np.float32)
    padded = np.c_[rows, np.ones(len(rows))].astype(np.float32)
    blocks = range(0, len(rows), 256)
    return np.concatenate([(padded[i : i + 256] @ weights).argmax(axis=1) for i in blocks])


def cluster(rows: Floats, count: int, rng: np.random.Generator) -> tuple[Floats, Integers]:
    """k-means: the centres, and how many rows each holds. Empty ones are left out."""
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "One of the clusters is empty")
        centres, labels = kmeans2(rows, min(count, len(rows)), minit="points", rng=rng)
    used, sizes = np.unique(labels, return_counts=True)
    return centres[used], sizes


def _replay(
    log: Log,
    readout: Readout,
    columns: Integers,
    measured: Floats | None,
    count: int,
    rng: np.random.Generator,
) -> tuple[Floats, Integers, Floats]:
    """Logged steps, forwards and backwards, as misfits before, the action, and misfits after."""
    outputs, steps = log.outputs[:, columns], np.flatnonzero(log.actions != JUMP)
    rows = rng.choice(steps, count if len(steps) else 0)
    backwards = rng.integers(2, size=len(rows))
    first, second = outputs[rows - 1 + backwards], outputs[rows - backwards]
    if measured is None:
        targets = first - _likely_gaps(log.walks, outputs, rows, rng)
        jitter = rng.uniform(-JITTER, JITTER, targets.shape)
        targets += jitter * readout.tolerances_around(targets, columns)
    else:
        targets = np.broadcast_to(measured, first.shape)
    tolerances = readout.tolerances_around(targets, columns)
    before = readout.wrapped(first - targets, columns) / tolerances
    after = readout.wrapped(second - targets, columns) / tolerances
    usable = np.isfinite(before + after).all(axis=1) & (np.abs(before).max(axis=1) > 1)
    return before[usable], (log.actions[rows] ^ backwards)[usable], after[usable]


def _likely_gaps(
    walks: Integers, outputs: Floats, rows: Integers, rng: np.random.Generator
) -> Floats:
    """For each row, the gap between two outputs of its walk, from 1 to 100 steps apart.

    The pair is drawn regardless of the row's own action, which would otherwise look better than
    it is.
    """
    bounds = np.searchsorted(walks, np.arange(walks[-1] + 2))
    first, length = bounds[walks[rows]], np.diff(bounds)[walks[rows]]
    one = rng.integers(length)
    apart = (100 ** rng.random(len(rows))).astype(int) * rng.choice([-1, 1], len(rows))
    return outputs[first + one] - outputs[first + np.clip(one + apart, 0, length - 1)]
