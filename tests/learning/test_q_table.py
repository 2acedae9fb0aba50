import numpy as np
import pytest

from backsolve.learning.q_table import QTable, epsilon_greedy


def test_values_converge_on_those_of_a_corridor():
    """Three rooms in a row. Going on from the last pays 1, and waiting pays nothing."""
    table, rng = QTable(np.zeros((3, 2)), rate=0.5, discount=0.9), np.random.default_rng(0)
    for _ in range(300):
        room = 0
        while room < 3:
            onward = table.choose(room, 0.7, rng)
            done = room + onward == 3
            table.update(
                room, onward, float(done), 0 if done else table.values[room + onward].max()
            )
            room += onward
    np.testing.assert_allclose(table.values, np.outer([0.81, 0.9, 1], [0.9, 1]), atol=1e-6)


@pytest.mark.parametrize("epsilon", [0, 0.3, 1])
def test_epsilon_is_the_chance_of_any_allowed_action(epsilon):
    values, allowed = np.array([1.0, 9, 5, 2]), np.array([True, False, True, True])
    rng = np.random.default_rng(0)
    counts = np.bincount(
        [epsilon_greedy(values, epsilon, rng, allowed) for _ in range(3000)], minlength=4
    )
    expected = epsilon * allowed / 3 + (1 - epsilon) * (np.arange(4) == 2)
    np.testing.assert_allclose(counts / 3000, expected, atol=0.03)
