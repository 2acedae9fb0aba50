"""The loop and its policies, with workers that hand back earths of known cost."""

from dataclasses import replace
from itertools import cycle

import numpy as np
import pytest

from backsolve.imaging.search.candidate import Candidate
from backsolve.imaging.search.loop import run_loop
from backsolve.imaging.search.moves import MOVES
from backsolve.imaging.search.published import Published
from backsolve.imaging.search.structural import STATES, Structural


@pytest.fixture(scope="module")
def first(site):
    return replace(Candidate.plain(site), cost=100.0)


def run(first, policy, costs, budget):
    costs = cycle(costs)

    def workers(orders):
        return [
            replace(first, early_cost=2 * c, cost=c, solves=4)
            for _, c in zip(orders, costs, strict=False)
        ]

    return run_loop(first, policy, workers, budget=budget, rng=np.random.default_rng(0))


def test_the_published_update_and_its_greedy_choice(first):
    policy = Published(first)
    policy.epsilon = 0
    outcome = run(first, policy, [100, 25, 50, 200], budget=32)
    # Q = alpha (1 / early cost + gamma / cost), with costs in units of the first.
    assert outcome.history.q_values[0] == pytest.approx(
        0.5 * (0.5 + 0.9) * np.array([1, 4, 2, 0.5])
    )
    assert {venture.parent.cost for venture in outcome.ventures[4:]} == {25}


def test_only_moves_of_some_value_are_made_and_the_best_first(first):
    values = np.full((len(STATES), len(MOVES)), -1.0)
    for move, value in (("sharpen", 0.1), ("two layers", 0.2)):
        values[:, list(MOVES).index(move)] = value
    policy = Structural(first, values, readings=200, budget=400)
    policy.epsilon = 0
    history = run(first, policy, [500], budget=400).history
    assert [trial.move for trial in history.trials] == ["two layers", "sharpen"]
    assert history.stop == "stationary"
    assert values.max() == 0.2, "the taught table must not change"
    assert history.q_values[0, list(MOVES).index("two layers")] < 0.2
