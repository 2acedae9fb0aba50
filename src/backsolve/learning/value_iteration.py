"""Solve a finite decision problem from observed transitions."""

import numpy as np
from scipy.sparse import csr_array

from backsolve.arrays import Floats, Integers


def transition_frequencies(
    before: Integers, actions: Integers, after: Integers, *, shape: tuple[int, int]
) -> csr_array:
    """(states * actions, states): how often each state followed each state and action.

    `shape` is (states, actions). Every action is also credited with one try that led nowhere, so
    that one never tried, or lucky once, does not look sure.
    """
    states, choices = shape
    pairs = np.arange(states * choices)
    rows = np.r_[before * choices + actions, pairs]
    share = 1 / np.bincount(rows)[rows]
    return csr_array((share, (rows, np.r_[after, pairs // choices])), shape=(len(pairs), states))


def action_values(
    transitions: csr_array, rewards: Floats, *, goal: int, discount: float, precision: float = 1e-4
) -> Floats:
    """Q, as (states, actions), by value iteration.

    `rewards` is what arriving in each state earns. Nothing follows the state `goal`.
    """
    states = len(rewards)
    values = np.zeros(states)
    while True:
        q = (transitions @ (rewards + discount * values)).reshape(states, -1)
        q[goal] = 0
        values, previous = q.max(axis=1), values
        if np.abs(values - previous).max() <= precision * (1 - discount):
            return q


def near_best_choice(values: Floats, temperature: float, rng: np.random.Generator) -> int:
    """An index, drawn with odds that fall by e for each `temperature` below the best value."""
    return int(np.argmax(values + temperature * rng.gumbel(size=len(values))))
