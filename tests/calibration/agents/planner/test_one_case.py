"""The planner as an optimiser, with no earlier case to learn from."""

import numpy as np
import pytest
from scipy.optimize import least_squares

import backsolve
from backsolve import Parameter, Problem

TIMES = np.linspace(0, 10, 40)


def fit_one(model, parameters, tolerances, case, noise=None, **options):
    problem = Problem(lambda params, _: model(**params), parameters, tolerances, noise=noise)
    return backsolve.fit(problem, [case], **options).table.iloc[0]


def decay(size, rate, floor):
    return {"y": size * np.exp(-rate * TIMES) + floor}


DECAY = {"size": Parameter(0.5, 5), "rate": Parameter(0.05, 3, log=True), "floor": Parameter(-1, 1)}
MEASURED = decay(2, 0.5, 0.2)["y"] + np.random.default_rng(0).normal(0, 0.03, len(TIMES))


@pytest.fixture(scope="module")
def optimum():
    return least_squares(lambda x: decay(*x)["y"] - MEASURED, [2, 0.5, 0.2])


def test_a_curve_ends_at_the_least_squares_optimum(optimum):
    row = fit_one(decay, DECAY, {"y": 0.5}, {"y": MEASURED})
    squares = np.sum((decay(*row[list(DECAY)])["y"] - MEASURED) ** 2)
    assert squares <= 1.001 * 2 * optimum.cost
    assert (row.status, row.note) == ("met", "")
    assert row.runs < 60


def test_a_noisy_model_ends_near_the_optimum_with_a_sound_interval(optimum):
    rng = np.random.default_rng(0)

    def sampled(**params):
        return {"y": rng.normal(decay(**params)["y"], 0.01)}

    exact, row = (fit_one(model, DECAY, {"y": 0.1}, {"y": MEASURED}) for model in (decay, sampled))
    assert row.rate == pytest.approx(optimum.x[1], rel=0.05)
    assert 0.5 < (row.rate_high - row.rate_low) / (exact.rate_high - exact.rate_low) < 2


def test_a_curved_valley_is_followed_to_its_end():
    def valley(x, y):
        return {"across": 10 * (y - x * x), "along": 1 - x}

    parameters = {"x": Parameter(-2, 2, start=-1.2), "y": Parameter(-2, 2, start=1)}
    targets = {"across": 0, "along": 0}
    row = fit_one(valley, parameters, dict.fromkeys(targets, 1e-4), targets)
    assert (row.x, row.y) == pytest.approx((1, 1), abs=1e-3)
    assert row.runs < 50


@pytest.mark.parametrize("frequency", [0.9, 4.6])
def test_the_right_one_of_many_minima_is_found(frequency):
    def wave(frequency, height):
        return {"y": height * np.sin(frequency * TIMES)}

    parameters = {"frequency": Parameter(0.5, 5), "height": Parameter(0.5, 2)}
    row = fit_one(wave, parameters, {"y": 0.05}, wave(frequency, 1.3), goal="met", budget=300)
    assert row.frequency == pytest.approx(frequency, abs=0.02)


def test_a_mirror_solution_is_reported():
    def chain(first, second):
        return {"y": np.exp(-first * TIMES) + np.exp(-second * TIMES)}

    parameters = {
        "first": Parameter(0.05, 5, log=True, start=1),
        "second": Parameter(0.05, 5, log=True, start=0.3),
    }
    row = fit_one(chain, parameters, {"y": 0.05}, chain(0.2, 2))
    assert (row["first"], row["second"]) == pytest.approx((2, 0.2), rel=1e-4)
    assert row.note == "another optimum: first=0.2, second=2"


@pytest.mark.parametrize("start", [0, 1e-9, 1000])
def test_a_start_on_or_next_to_a_bound_still_moves(start):
    parameters = {"k": Parameter(0, 1000, start=start)}
    row = fit_one(lambda k: {"y": k * TIMES}, parameters, {"y": 0.01}, {"y": 3 * TIMES})
    assert row.k == pytest.approx(3, rel=1e-6)


def test_an_optimum_beyond_a_bound_ends_on_it():
    row = fit_one(lambda k: {"y": k}, {"k": Parameter(0, 2)}, {"y": 0.1}, {"y": 3})
    assert (row.status, row.k) == ("closest", 2)
    assert "on a bound: k" in row.note


def test_scales_far_apart():
    def circuit(farads, ohms):
        return {"seconds": farads * ohms, "coulombs": 5 * farads}

    parameters = {"farads": Parameter(1e-13, 1e-9), "ohms": Parameter(1e6, 1e10)}
    targets = circuit(2e-12, 3e9)
    row = fit_one(circuit, parameters, dict.fromkeys(targets, "0.1%"), targets)
    assert (row.farads, row.ohms) == pytest.approx((2e-12, 3e9), rel=3e-3, abs=0)


def four_readings(k):
    return dict.fromkeys("abcd", k)


def test_misfits_are_evened_out_where_least_squares_would_miss():
    problem = four_readings, {"k": Parameter(0, 100)}, four_readings(1)
    row = fit_one(*problem, four_readings(4) | {"d": 5.9})
    assert row.status == "met"
    assert 4.9 <= row.k <= 5


def test_a_contradiction_ends_closest_at_the_least_squares_optimum():
    problem = four_readings, {"k": Parameter(0, 100)}, four_readings(1)
    row = fit_one(*problem, four_readings(4) | {"d": 8})
    assert (row.status, row.misfit) == ("closest", pytest.approx(3**0.5, rel=0.005))
    assert row.runs <= 30


@pytest.mark.parametrize("noise", [0, 0.03])
def test_a_product_and_an_idle_parameter_are_not_determined(noise):
    def model(a, b, rate, idle):
        return decay(a * b, rate, 0)

    parameters = {
        "a": Parameter(0.5, 5),
        "b": Parameter(0.5, 5),
        "rate": DECAY["rate"],
        "idle": Parameter(0, 1, start=0.3),
    }
    measured = np.random.default_rng(0).normal(decay(4, 0.5, 0)["y"], noise)
    row = fit_one(model, parameters, {"y": 0.1}, {"y": measured})
    assert row.note == "not determined by these measurements: a, b, idle"
    assert (row.a, row.b, row.idle) == pytest.approx((2, 2, 0.3), rel=0.15)


def test_a_prior_and_a_measurement_combine_as_bayes_says():
    parameters = {"k": Parameter(-20, 20, prior=(0, 1))}
    row = fit_one(lambda k: {"y": k}, parameters, {"y": 5}, {"y": 3}, {"y": 0.5}, goal="best")
    mean, spread = 3 * 4 / 5, 5**-0.5
    expected = mean, mean - 1.645 * spread, mean + 1.645 * spread
    assert (row.k, row.k_low, row.k_high) == pytest.approx(expected, abs=0.02)


def test_intervals_match_the_textbook_ones(optimum):
    row = fit_one(decay, DECAY, {"y": 0.5}, {"y": MEASURED})
    variance = 2 * optimum.cost / (len(TIMES) - 3)
    spreads = np.sqrt(variance * np.linalg.inv(optimum.jac.T @ optimum.jac).diagonal())
    widths = [row[f"{name}_high"] - row[f"{name}_low"] for name in DECAY]
    np.testing.assert_allclose(widths, 2 * 1.687 * spreads, rtol=0.1)  # Student's t for 37


def test_a_search_slides_along_the_edge_of_where_the_model_runs():
    def growth(saving, share):
        if saving > 0.45:
            raise ValueError("no steady state")
        return {"capital": saving / 0.06, "output": (saving / 0.06) ** (share / (1 - share))}

    parameters = {"saving": Parameter(0.05, 0.9), "share": Parameter(0.1, 0.6)}
    tolerances, targets = {"capital": 0.05, "output": "1%"}, {"capital": 20, "output": 50}
    row = fit_one(growth, parameters, tolerances, targets)
    assert row.status == "closest"
    assert (row.saving, row.share) == pytest.approx((0.45, 0.6), rel=0.01)


def test_inputs_of_any_shape_are_left_to_the_model():
    case = {"y": MEASURED, "doses": [[0, 100], [12]], "labels": ["a"] * len(TIMES)}
    assert fit_one(decay, DECAY, {"y": 0.5}, case, goal="met").status == "met"
