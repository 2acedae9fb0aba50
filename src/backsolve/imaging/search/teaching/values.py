"""Teach which moves to make: Q-learning, rewarded by what a move does to the true error."""

import numpy as np

from backsolve.arrays import Floats
from backsolve.imaging.search.lore import UNTAUGHT
from backsolve.imaging.search.moves import MOVES
from backsolve.imaging.search.structural import DISCOUNT, PRICE, STANDINGS, STATES
from backsolve.imaging.search.teaching.lesson import Lesson
from backsolve.imaging.search.trust import trust

# Each entry starts from this many outcomes of what its move, kind and standing usually give.
BORROWED = 40
SWEEPS, BEST_FEW = 30, 4


def teach_values(lessons: list[Lesson], trust_weights: dict[str, float]) -> Floats:
    """Sweeps of the temporal-difference update over every step, each entry to its mean target."""
    state, action, solves, next_state = np.vstack([lesson.steps for lesson in lessons]).T
    rewards = np.concatenate([_rewards(lesson, trust_weights) for lesson in lessons])
    shape = len(STATES) // len(STANDINGS), len(STANDINGS), len(MOVES)

    def totals(numbers: Floats) -> Floats:
        entries = state * len(MOVES) + action
        return np.bincount(entries, numbers, np.prod(shape)).reshape(shape).astype(float)

    visits = totals(np.ones(len(state)))
    taught = np.repeat(visits.any(axis=1), len(STANDINGS), axis=0)
    prices = PRICE * np.bincount(action, solves, len(MOVES)) / (visits.sum(axis=(0, 1)) + 1e-9)
    values = np.zeros(taught.shape)
    for _ in range(SWEEPS):
        # The greatest of many noisy values is too great, and would feed on itself.
        best_few = np.sort(np.maximum(values * taught, 0))[:, -BEST_FEW:].mean(axis=1)
        future = np.append(best_few, 0)[next_state]
        gains = _smoothed_means(totals(rewards + DISCOUNT * future), visits)
        values = gains.reshape(taught.shape) - prices
    return np.where(taught, values, UNTAUGHT)


def _smoothed_means(sums: Floats, visits: Floats) -> Floats:
    """(kinds, standings, moves). A rare entry leans on a product of two factors."""
    by_standing = np.ones((1, len(STANDINGS), 1))
    for _ in range(3):
        exposure = (visits * by_standing).sum(axis=1, keepdims=True)
        by_move = np.maximum(sums.sum(axis=1, keepdims=True) + 0.01, 0) / (exposure + 5)
        # The plain inversion's first moves would drown out all the others.
        expected = (visits * by_move)[1:].sum(axis=(0, 2), keepdims=True)
        gained = np.maximum(sums[1:].sum(axis=(0, 2), keepdims=True), 0)
        by_standing = (gained + 0.02) / (expected + 0.1)
        # A worse earth is never the better parent, whatever luck the few that were tried had.
        by_standing = np.minimum.accumulate(by_standing / by_standing[0, 0], axis=1)
    return np.asarray((sums + BORROWED * by_move * by_standing) / (visits + BORROWED))


def _rewards(lesson: Lesson, trust_weights: dict[str, float]) -> Floats:
    """By how much each step lowered the logarithm of the error.

    The blend's error alone swings with luck, so two steadier measures share the reward: the error
    of the truest earth that stays in the running, and the cost that is still to be shed.
    """
    record, products = lesson.ensemble.record, lesson.error_products
    blended = []
    for count in range(1, len(record.costs) + 1):
        shares = trust(record.first(count), trust_weights)
        blended.append(shares @ products[:count, :count] @ shares)
    gaps = (record.costs - record.costs.min()) / record.readings
    truest = np.fmin.accumulate(np.where(gaps < 0.4, np.minimum(products.diagonal(), 1), 1))
    errors = np.array([0.6, 0.25]) @ np.log(np.sqrt(np.array([blended, truest])) + 0.2)
    return -np.diff(errors + 0.07 * np.log1p(np.minimum.accumulate(gaps) / 0.01))
