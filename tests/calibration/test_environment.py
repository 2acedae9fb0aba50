import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env
from hypothesis import given
from hypothesis import strategies as st

import backsolve
from backsolve import InputError, Parameter, Problem, Tolerance
from backsolve.calibration.environment import ID


def beam(params, case):
    if params["length"] > 9:
        raise ArithmeticError("buckled")
    sag = params["length"] * np.asarray(case["place"]) * case["load"]
    return {"sag": sag, "twist": params["angle"], "mass": np.exp(50 * params["length"])}


BEAM = Problem(
    beam,
    {"length": Parameter(0, 10), "angle": Parameter(0, 360)},
    {"sag": 0.1, "twist": Tolerance(5, period=360), "mass": 1},
    context=["load"],
)
CASES = [
    {"case": "long", "load": 1, "place": np.arange(16.0), "sag": 5 * np.arange(16.0), "twist": 2},
    {"case": "short", "load": 2, "place": np.arange(3.0), "sag": [0, np.nan, 8], "mass": 3},
    {"case": "unmeasured", "load": 3},
]


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    ("problem", "cases"),
    [
        (BEAM, CASES),
        *((name, backsolve.models.synthetic_cases(name, 5)) for name in backsolve.models.BUILT_IN),
    ],
)
def test_it_passes_the_checker_without_a_warning(problem, cases):
    check_env(backsolve.environment(problem, cases))


def test_a_vector_of_them_takes_curves_of_different_lengths():
    envs = gymnasium.make_vec(ID, 4, problem=BEAM, cases=CASES, render_mode=None)
    envs.reset(seed=0)
    *_, info = envs.step(np.zeros((4, 2)))
    assert {len(curve) for curve in info["outputs"]["sag"]} == {3, 16}


def test_the_true_parameters_end_the_episode_without_a_penalty():
    env = backsolve.environment(BEAM, CASES)
    env.reset(options={"case": "long"})
    _, reward, terminated, truncated, info = env.step(np.array([0, 1]))
    assert (reward, terminated, truncated) == (0, True, False)
    assert info["parameters"] == {"length": 5, "angle": 360}


def test_a_curve_is_observed_in_eighths_and_in_tolerances():
    env = backsolve.environment(BEAM, CASES)
    env.reset(options={"case": "long"})
    seen, reward, *_ = env.step(np.array([0.2, 1]))
    sag = np.arange(0.5, 16, 2) / 0.1
    assert reward == -1
    assert np.sinh(seen["residual"]) == pytest.approx([*sag, -2 / 5, 0], rel=1e-5)
    assert seen["measured"].tolist() == [1] * 9 + [0]


def test_a_failed_run_is_spent_and_shows_no_outputs():
    env = backsolve.environment(BEAM, CASES, budget=2)
    env.reset(seed=0)
    assert env.step(np.array([-0.9, 0]))[0]["has_outputs"] == 1
    seen, reward, terminated, truncated, info = env.step(np.array([1, 0]))
    assert (seen["has_outputs"], reward, terminated, truncated) == (0, -1, False, True)
    assert "buckled" in info["failure"]


@given(st.integers(0, 100), st.tuples(st.floats(allow_nan=False), st.floats(-1, 1)))
def test_every_observation_lies_in_its_space(seed, action):
    env = backsolve.environment(BEAM, CASES)
    assert env.reset(seed=seed)[1]["case"] != "unmeasured"
    with np.errstate(over="ignore"):
        assert env.step(np.array(action))[0] in env.observation_space


def test_bad_input_is_named():
    env = backsolve.environment(BEAM, CASES)
    with pytest.raises(InputError, match="no such case"):
        env.reset(options={"case": "unmeasured"})
    with pytest.raises(gymnasium.error.ResetNeeded):
        env.step(np.zeros(2))
    env.reset()
    with pytest.raises(InputError, match="expected 2 numbers"):
        env.step(np.zeros(3))
    with pytest.raises(InputError, match="budget"):
        backsolve.environment(BEAM, CASES, budget=0)
