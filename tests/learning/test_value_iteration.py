import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.sparse import csr_array

from backsolve.learning.value_iteration import (
    action_values,
    near_best_choice,
    transition_frequencies,
)


def test_a_corridor_has_its_known_values():
    # Action 0 steps towards the goal, state 0; action 1 stays.
    following = [0, 0, 0, 1, 1, 2, 2, 3]
    transitions = csr_array(np.eye(4)[following])
    q = action_values(transitions, np.array([0.0, -1, -1, -1]), goal=0, discount=0.9)
    assert q == pytest.approx(np.array([[0, 0], [0, -1], [-1, -1.9], [-1.9, -2.71]]))


def test_frequencies_count_one_try_that_led_nowhere():
    before, actions, after = np.array([[0, 0, 0], [1, 1, 1], [1, 1, 0]])
    found = transition_frequencies(before, actions, after, shape=(2, 2)).toarray()
    assert found == pytest.approx(np.array([[1, 0], [0.5, 0.5], [0, 1], [0, 1]]))


@given(st.integers(0, 2**32))
def test_values_satisfy_bellmans_equation(seed):
    before, actions, after = np.random.default_rng(seed).integers([[5], [3], [5]], size=(3, 40))
    transitions = transition_frequencies(before, actions, after, shape=(5, 3))
    rewards = np.array([-1.0, -1, -1, -1, 0])
    q = action_values(transitions, rewards, goal=4, discount=0.9)
    backed_up = (transitions @ (rewards + 0.9 * q.max(axis=1))).reshape(5, 3)
    assert q[:4] == pytest.approx(backed_up[:4], abs=1e-4)


def test_choices_follow_their_odds():
    rng = np.random.default_rng(0)
    values = np.array([0, -0.5 * np.log(3), -np.inf])
    chosen = np.bincount([near_best_choice(values, 0.5, rng) for _ in range(2000)], minlength=3)
    assert chosen / 2000 == pytest.approx([0.75, 0.25, 0], abs=0.03)
