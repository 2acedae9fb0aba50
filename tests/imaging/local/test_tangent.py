"""The linearised problem, against dense algebra."""

import numpy as np
import pytest
from scipy.sparse import csr_array

from backsolve.imaging.grid import Grid
from backsolve.imaging.local.robust import robust_weights, wild
from backsolve.imaging.local.roughness import Roughness
from backsolve.imaging.local.tangent import Tangent

GRID = Grid(np.arange(13.0), np.geomspace(1, 6, 7) - 1, np.zeros((1, 2)))
ROUGHNESS = Roughness.of(GRID, layering=3, stiffening=0.2)
PENALTY = ROUGHNESS.matrix().toarray()
_rng = np.random.default_rng(0)
JACOBIAN = _rng.normal(size=(50, GRID.size)) * (_rng.random((50, GRID.size)) < 0.3)
WEIGHTS, RESIDUALS = _rng.uniform(0.5, 2, 50), _rng.normal(0, 3, 50)
OFFSET = _rng.normal(0, 0.3, GRID.size)
WEIGHTED = WEIGHTS[:, None] * JACOBIAN


def cost(change, smoothing):
    return np.sum((RESIDUALS - WEIGHTED @ change) ** 2) + smoothing * ROUGHNESS(OFFSET + change)


def test_roughness_is_the_integral_of_the_squared_gradient():
    x, _ = GRID.centres()
    assert Roughness.of(GRID)(0.1 * (x - 6)) == pytest.approx(0.01 * 11 * 5, rel=0.01)
    np.testing.assert_allclose(ROUGHNESS @ OFFSET, PENALTY @ OFFSET)


@pytest.mark.parametrize("form", [np.asarray, csr_array])
@pytest.mark.parametrize("held", [None, np.arange(GRID.size) % 5 == 0])
def test_a_step_nearly_reaches_the_least_cost_and_keeps_its_promise(form, held):
    tangent = Tangent(form(JACOBIAN), RESIDUALS, ROUGHNESS, OFFSET, weights=WEIGHTS, held=held)
    free = np.ones(GRID.size, bool) if held is None else ~held
    for smoothing in (100, 10, 1):
        hessian = WEIGHTED.T @ WEIGHTED + smoothing * PENALTY
        pull = WEIGHTED.T @ RESIDUALS - smoothing * PENALTY @ OFFSET
        best = np.zeros(GRID.size)
        best[free] = np.linalg.solve(hessian[np.ix_(free, free)], pull[free])
        step = tangent.step(smoothing)
        assert not step.change[~free].any()
        assert cost(step.change, smoothing) < 1.03 * cost(best, smoothing)
        promised = step.misfit + smoothing * step.roughness
        assert promised == pytest.approx(cost(step.change, smoothing), rel=1e-4)


def test_freedom_is_about_the_trace_of_the_resolution():
    gram = WEIGHTED.T @ WEIGHTED
    tangent = Tangent(WEIGHTED, RESIDUALS, ROUGHNESS, OFFSET)
    expected = np.trace(np.linalg.solve(gram + 3 * PENALTY, gram))
    assert tangent.freedom(3) == pytest.approx(expected, rel=0.25)


def test_nothing_to_fit_gives_no_step():
    tangent = Tangent(JACOBIAN, np.zeros(50), ROUGHNESS, np.zeros(GRID.size))
    assert not tangent.step(1).change.any()


@pytest.mark.parametrize("scatter", [1, 5])
def test_wild_means_far_beyond_the_others(scatter):
    residuals = scatter * np.r_[np.linspace(-1.7, 1.7, 95), -40, -9, 9, 12, 100]
    np.testing.assert_array_equal(wild(residuals), np.arange(100) >= 95)
    weighted = robust_weights(residuals) * residuals
    np.testing.assert_allclose(weighted[:95], residuals[:95])
    np.testing.assert_allclose(np.abs(weighted[95:]), scatter, rtol=0.02)
