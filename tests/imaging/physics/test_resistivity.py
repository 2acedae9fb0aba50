from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.sparse import csr_array
from scipy.special import k0

from backsolve.imaging.grid import Grid
from backsolve.imaging.physics.resistivity import Resistivity, cells
from backsolve.imaging.physics.resistivity.electrodes import median_depths
from backsolve.imaging.physics.resistivity.wavenumbers import choose_wavenumbers
from backsolve.imaging.synthetic import layouts
from backsolve.imaging.synthetic.readings import blank_survey
from benchmarks.imaging import exact

EVEN = np.arange(32.0)
UNEVEN = np.cumsum(np.r_[0, np.random.default_rng(0).uniform(0.6, 1.6, 15), 7, np.ones(15)])


def line(array="dipole-dipole", x=EVEN, ground=np.zeros_like, channels=None):
    layout = layouts.roll_along(layouts.array_levels(array, channels or len(x)), len(x))
    return blank_survey("resistivity", np.column_stack([x, ground(x)]), layout)


def on_default_grid(survey, **options):
    return Resistivity(survey, Resistivity.choose_grid(survey), **options)


def rough_model(grid):
    return 4 + np.random.default_rng(0).normal(0, 0.4, grid.size)


def hills(x):
    return 2 * np.sin(x / 5)


@pytest.mark.parametrize("x", [EVEN, UNEVEN], ids=["even", "uneven"])
@pytest.mark.parametrize("array", layouts.ARRAYS)
def test_two_layers_and_a_vertical_contact(array, x):
    physics = on_default_grid(line(array, x))
    grid, survey = physics.grid, physics.survey
    for other in (10, 1000):
        for thickness in grid.depth_edges[[3, 8]]:
            model = np.tile(np.log(np.where(grid.depth < thickness, 100, other)), grid.shape[0])
            expected = exact.two_layers(survey, 100, other, thickness)
            rms, worst = exact.errors(physics.predict(model), expected)
            assert rms < 0.5
            assert worst < 2
        place = grid.x_edges[grid.shape[0] // 3]
        model = np.repeat(np.log(np.where(grid.x < place, 100, other)), grid.shape[1])
        expected = exact.vertical_contact(survey, 100, other, place)
        assert exact.errors(physics.predict(model), expected)[0] < 1


@pytest.mark.parametrize("slope", [0.2, 0.8])
def test_an_endless_slope_is_a_half_space(slope):
    survey = line("wenner", ground=lambda x: slope * x)
    ground = np.outer([-1e4, 1e4], [1, slope])
    physics = Resistivity(survey, replace(Resistivity.choose_grid(survey), ground=ground))
    apparent = survey.factors * physics.predict(np.full(physics.grid.size, np.log(50)))
    assert exact.errors(apparent, 50)[0] < 1.5


def test_the_crest_of_a_ridge_is_the_edge_of_a_wedge():
    """A current at the edge of a wedge spreads evenly through its angle."""
    x, slope = np.arange(-8.0, 9), 0.5
    layout = np.array([[8, -1, m, m + 1] for m in range(9, 16)])
    survey = blank_survey("resistivity", np.column_stack([x, -slope * np.abs(x)]), layout)
    ground = np.array([[-1e4, -1e4 * slope], [0, 0], [1e4, -1e4 * slope]])
    physics = Resistivity(survey, replace(Resistivity.choose_grid(survey), ground=ground))
    apparent = survey.factors * physics.predict(np.zeros(physics.grid.size))
    assert exact.errors(apparent, np.pi / (np.pi - 2 * np.arctan(slope)))[0] < 1.5


@pytest.mark.parametrize("remote", [(-40, 0, 0), (15, 0, 60), (200, 0, 10)])
def test_a_remote_at_a_known_place(remote):
    survey = replace(line("pole-dipole"), remotes={"b": remote})
    physics = on_default_grid(survey)
    apparent = survey.factors * physics.predict(np.full(physics.grid.size, np.log(50)))
    np.testing.assert_allclose(apparent, 50, rtol=1e-6)


def test_reciprocity_and_the_sign_of_a_turned_dipole():
    physics = on_default_grid(line(x=UNEVEN, ground=hills))
    survey, model = physics.survey, rough_model(physics.grid)
    for order, sign in (([2, 3, 0, 1], 1), ([1, 0, 2, 3], -1)):
        other = blank_survey("resistivity", survey.stations, survey.layout[:, order])
        found = Resistivity(other, physics.grid).predict(model)
        np.testing.assert_allclose(sign * found, physics.predict(model), rtol=1e-8)


@pytest.mark.parametrize("draft", [False, True])
@pytest.mark.parametrize("array", ["dipole-dipole", "wenner", "pole-pole"])
def test_jacobian_matches_finite_differences(array, draft):
    physics = on_default_grid(line(array, UNEVEN, hills), draft=draft)
    model = rough_model(physics.grid)
    step = 1e-4 * np.random.default_rng(1).normal(size=model.size)
    response, jacobian = physics.linearise(model)
    change = (physics.response(model + step) - physics.response(model - step)) / 2
    np.testing.assert_allclose(response, physics.response(model))
    assert np.linalg.norm(jacobian @ step - change) < 1e-3 * np.linalg.norm(change)
    np.testing.assert_allclose(jacobian.sum(axis=1), 1, atol=2e-3)


@pytest.mark.parametrize(("columns", "layers"), [(1, 1), (3, 1), (1, 9), (70, 40)])
def test_any_grid(columns, layers):
    survey = line("wenner", EVEN[:14])
    grid = Grid(np.linspace(2, 11, columns + 1), np.linspace(0, 4, layers + 1), survey.stations)
    response, jacobian = Resistivity(survey, grid).linearise(np.zeros(grid.size))
    np.testing.assert_allclose(np.exp(response) * survey.factors, 1, rtol=1e-6)
    np.testing.assert_allclose(jacobian.sum(axis=1), 1, atol=2e-3)


def test_a_long_line_follows_each_reading_only_nearby(monkeypatch):
    survey = line(x=np.arange(120.0), ground=hills, channels=14)
    whole = on_default_grid(survey, draft=True)
    monkeypatch.setattr(cells, "_LARGE_JACOBIAN", 0)
    model = rough_model(whole.grid)
    expected, dense = whole.linearise(model)
    response, sparse = on_default_grid(survey, draft=True).linearise(model)
    assert isinstance(sparse, csr_array)
    assert sparse.nnz < dense.size / 4
    np.testing.assert_allclose(response, expected, atol=1e-3)
    assert np.linalg.norm(sparse - dense) < 0.02 * np.linalg.norm(dense)


def test_a_very_large_survey_gets_coarser_cells():
    small, large = (line("wenner", np.arange(count), channels=140) for count in (140.0, 500.0))
    widths = [np.diff(Resistivity.choose_grid(survey).x_edges).max() for survey in (small, large)]
    assert widths == [0.5, 1]


@given(st.floats(0.01, 100), st.floats(2, 3000))
def test_wavenumbers_give_a_point_source(nearest, ratio):
    wavenumbers, weights = choose_wavenumbers(nearest, nearest * ratio, 0.78)
    distance = np.geomspace(nearest, nearest * ratio)
    assert (weights > 0).all()
    np.testing.assert_allclose(k0(np.outer(distance, wavenumbers)) @ weights * distance, 1, 5e-3)


def test_median_depths_are_those_of_edwards():
    layout = np.array([[0, 3, 1, 2], [1, 0, 2, 3], [0, -1, 1, -1]])
    survey = blank_survey("resistivity", np.column_stack([EVEN, 0 * EVEN]), layout)
    np.testing.assert_allclose(median_depths(survey), [0.519, 0.416, 0.867], rtol=0.02)


def test_wild_models_give_finite_data():
    physics = on_default_grid(line(x=EVEN[:12]), draft=True)
    response, jacobian = physics.linearise(
        np.random.default_rng(0).normal(4, 30, physics.grid.size)
    )
    assert np.isfinite(response).all()
    assert np.isfinite(jacobian).all()
