"""The planner's parts, against finite differences, SciPy and sampling."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import approx_fprime, lsq_linear
from scipy.signal import lfilter
from scipy.stats import truncnorm

import backsolve
from backsolve import Parameter, Problem
from backsolve.calibration.agents.inference.coordinates import Coordinates
from backsolve.calibration.agents.inference.information import information, noise_weights
from backsolve.calibration.agents.inference.intervals import intervals
from backsolve.calibration.agents.inference.trail import Trail
from backsolve.calibration.agents.planner import hazards
from backsolve.calibration.agents.planner.chart import Chart
from backsolve.calibration.agents.planner.forecast import Forecast
from backsolve.calibration.agents.planner.kernel import Kernel
from backsolve.calibration.agents.planner.objective import Objective
from backsolve.calibration.agents.planner.planning import Region, plan
from backsolve.calibration.agents.planner.taylor import Taylor, usual_logs
from backsolve.calibration.agents.planner.tuning import Evidence, usual_kernel
from backsolve.calibration.cases import read_cohort
from backsolve.calibration.run import run_model

SEEDS = st.integers(0, 2**32)


def hills(params, case):
    return {"u": np.sin(2 * params["a"]) + params["b"], "v": np.exp(params["a"] * params["b"])}


HILLS = Problem(hills, {"a": Parameter(0, 1), "b": Parameter(0, 1)}, {"u": 0.1, "v": 0.1})


def trail_of(problem, row):
    case = read_cohort(problem, [row]).cases[0]
    return Trail(case, len(problem.box), lambda case, length: np.arange(float(length)))


def forecast(trail):
    knowledge = backsolve.train(HILLS, [{}], runs=60).knowledge
    return Forecast.of(knowledge.shared, knowledge.experience.setting(trail.case), trail)


def chart(trail):
    for place in np.random.default_rng(0).random((40, 2)):
        trail.add(run_model(HILLS, trail.case, place), place)
    return Chart(trail, None)


@pytest.mark.parametrize("learn", [forecast, chart])
def test_a_landscape_has_the_true_misses_and_its_own_slopes(learn):
    landscape, place = learn(trail_of(HILLS, {"u": 1, "v": 1})), np.array([0.4, 0.7])
    misses, slopes = landscape.at(place)
    truth = (np.array([*hills({"a": 0.4, "b": 0.7}, {}).values()]) - 1) / 0.1
    np.testing.assert_allclose(misses, truth, atol=0.1)
    np.testing.assert_allclose(landscape.over(place[None])[0], misses, atol=1e-5)
    ahead, behind = (landscape.over(place + step * np.eye(2)) for step in (1e-3, -1e-3))
    np.testing.assert_allclose(slopes, (ahead - behind).T / 2e-3, rtol=1e-3)
    inside, outside = (landscape.doubt(at, np.ones(2)).trace() for at in (place, place + 2))
    assert 0 < 10 * inside < outside


def test_the_slope_of_the_evidence_agrees_with_finite_differences():
    rng = np.random.default_rng(0)
    inputs, cases, values = rng.random((15, 2)), np.arange(15) // 3, rng.normal(size=(15, 1))

    def surprise(logs):
        covariance = Kernel(logs).among(inputs, cases)
        energy = np.vdot(values, np.linalg.solve(covariance, values))
        return (15 * np.log(energy) + np.linalg.slogdet(covariance)[1]) / 2

    logs = rng.normal(-1, 0.5, len(usual_kernel(2).logs))
    slope = Evidence(inputs, cases, values).slope(Kernel(logs))
    np.testing.assert_allclose(slope, approx_fprime(logs, surprise, 1e-6), atol=1e-4)


@pytest.mark.parametrize("scale", [1e-2, 1e-5, 1e-8])
def test_a_taylor_series_finds_the_gradient_however_short_the_steps(scale):
    steps = scale * np.random.default_rng(0).normal(size=(8, 3))
    changes = np.expm1(steps @ [1, -2, 0.5])[:, None]
    taylor = Taylor(steps, usual_logs(3))
    for _ in range(5):
        taylor = taylor.tuned(changes)
    _, slopes = taylor.at(np.zeros(3), taylor.weights(changes))
    np.testing.assert_allclose(slopes[0], [1, -2, 0.5], atol=0.03)


def linear_plan(seed, radius):
    rng = np.random.default_rng(seed)
    matrix, wanted, centre = rng.normal(size=(6, 4)), 2 * rng.normal(size=6), rng.random(4)
    objective = Objective(None, np.ones(6), np.zeros(4), centre)
    region = Region(centre, np.ones(4), radius)
    best = plan(lambda place: (matrix @ place - wanted, matrix), objective, region)
    return best, region, lsq_linear(matrix, wanted, bounds=(0, 1), method="bvls")


@given(SEEDS)
def test_a_plan_on_a_linear_model_is_the_bounded_least_squares_solution(seed):
    best, _, reference = linear_plan(seed, radius=10)
    assert best.cost == pytest.approx(2 * reference.cost)


@given(SEEDS)
def test_a_plan_stays_in_its_region_and_the_box(seed):
    best, region, _ = linear_plan(seed, radius=0.1)
    assert region.distance(best.place) <= 0.11
    assert 0 <= best.place.min() <= best.place.max() <= 1


def test_a_fence_parts_the_places_that_ran_from_those_that_failed():
    places = np.random.default_rng(0).random((15, 3))
    fails = places.sum(axis=1) > 1.7
    normal, limit = hazards.fence(places[~fails][0], places[~fails], places[fails])
    np.testing.assert_array_equal(places @ normal > limit, fails)


def test_an_interval_at_a_bound_is_that_of_a_truncated_normal():
    place, spreads = np.array([0.02, 0.5]), np.array([0.1, 0.01])
    ends = intervals(Coordinates(HILLS.box), place, np.diag(spreads**-2), np.zeros(2))
    posterior = truncnorm(-place / spreads, (1 - place) / spreads, place, spreads)
    np.testing.assert_allclose(ends, [posterior.ppf(0.05), posterior.ppf(0.95)], atol=1e-3)


@pytest.mark.parametrize(("points", "correlation"), [(12, 0), (100, 0), (100, 0.8), (700, 0.95)])
def test_intervals_hold_the_truth_whether_or_not_residuals_run_together(points, correlation):
    slopes = np.column_stack([np.ones(points), np.linspace(-1, 1, points)])
    problem = Problem(hills, HILLS.parameters, {"y": 1.0})
    trail, rng, held = trail_of(problem, {"y": np.zeros(points)}), np.random.default_rng(0), []
    for _ in range(300):
        errors = lfilter([1], [1, -correlation], rng.normal(size=points + 100))[100:]
        shift = np.linalg.lstsq(slopes, errors)[0]
        misses = slopes @ shift - errors
        precision, _ = information(trail, misses, slopes, noise_weights(trail, misses, 2))
        held.append(np.abs(shift) < 1.645 * np.linalg.inv(precision).diagonal() ** 0.5)
    assert 0.85 <= np.mean(held) <= 0.95
