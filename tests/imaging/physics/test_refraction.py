from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.sparse import csr_array
from scipy.sparse.csgraph import dijkstra

from backsolve.imaging.geometry import offsets
from backsolve.imaging.grid import Grid, ground_through
from backsolve.imaging.physics.refraction import Refraction
from backsolve.imaging.synthetic.layouts import spread
from backsolve.imaging.synthetic.readings import blank_survey


def line(ground=np.zeros_like, geophones=48, shots=(-4.5, 0, 11.5, 23, 35.5, 47, 52), channels=48):
    x, layout = spread(np.arange(float(geophones)), np.array(shots), min(channels, geophones))
    return blank_survey("refraction", np.column_stack([x, ground(x)]), layout)


def on_default_grid(survey, **options):
    return Refraction(survey, Refraction.choose_grid(survey), **options)


def by_depth(grid, velocity):
    return np.tile(np.log(velocity(grid.depth)), grid.shape[0])


def rough_model(grid, seed=0):
    noise = np.random.default_rng(seed).normal(0, 0.15, grid.size)
    return by_depth(grid, lambda depth: 500 + 120 * depth) + noise


def distances(survey):
    return offsets(survey.stations, survey.layout)


def rms_error(times, exact):
    return np.sqrt(np.mean((times / exact - 1) ** 2))


def hills(x):
    return 2 * np.sin(x / 5)


@pytest.fixture(scope="module")
def flat():
    return on_default_grid(line())


@pytest.mark.parametrize("gradient", [10, 50, 80])
def test_gradient(flat, gradient):
    exact = 2 / gradient * np.arcsinh(gradient * distances(flat.survey) / 1000)
    times = flat.response(by_depth(flat.grid, lambda depth: 500 + gradient * depth))
    assert rms_error(times, exact) < 0.002


@pytest.mark.parametrize("fast", [800, 1500, 2500, 5000])
@pytest.mark.parametrize("layers", [8, 11, 15])
def test_two_layers(flat, fast, layers):
    thickness, x = flat.grid.depth_edges[layers], distances(flat.survey)
    exact = np.minimum(x / 500, x / fast + 2 * thickness * np.sqrt(500.0**-2 - fast**-2.0))
    times = flat.response(by_depth(flat.grid, lambda depth: np.where(depth < thickness, 500, fast)))
    assert rms_error(times, exact) < 0.005


@pytest.mark.parametrize("slope", [0.1, 0.6])
def test_rays_go_straight_through_a_hill(slope):
    physics = on_default_grid(line(lambda x: -slope * np.abs(x - 23)))
    times = physics.response(np.full(physics.grid.size, np.log(1000)))
    assert rms_error(times, distances(physics.survey) / 1000) < 0.003


def test_rays_go_round_a_valley():
    survey = line(lambda x: 0.5 * np.abs(x - 23))
    physics = on_default_grid(survey)
    along_ground = np.abs(np.diff(survey.stations[survey.layout, 0]))[:, 0] * np.hypot(1, 0.5)
    times = physics.response(np.full(physics.grid.size, np.log(1000)))
    np.testing.assert_allclose(times, along_ground / 1000, rtol=1e-9)


@pytest.mark.parametrize("draft", [False, True])
def test_jacobian_matches_finite_differences(draft):
    physics = on_default_grid(line(hills), draft=draft)
    model = rough_model(physics.grid)
    step = 1e-7 * np.random.default_rng(1).normal(size=model.size)
    times, jacobian = physics.linearise(model)
    change = (physics.response(model + step) - physics.response(model - step)) / 2
    np.testing.assert_array_equal(times, physics.response(model))
    assert np.linalg.norm(jacobian @ step - change) < 1e-5 * np.linalg.norm(change)


def test_sweeps_find_the_shortest_paths_of_the_graph():
    physics = on_default_grid(line(hills), draft=True)
    x, z = physics.grid.centres()
    model = np.log(np.where(z < -1 - 0.4 * np.abs(x - 20), 4000, 400))
    graph, first = physics._graph, physics._lattice.first_nodes
    delays = graph.lengths @ physics._slowness(model)[0]
    matrix = csr_array((delays[delays > 0], graph.ends[delays > 0].T), shape=(first[-1],) * 2)
    shots, geophones = first[physics._station_columns()].T
    sources, source = np.unique(shots, return_inverse=True)
    exact = dijkstra(matrix, directed=False, indices=sources)[source, geophones]
    np.testing.assert_allclose(physics.response(model), exact, rtol=1e-9)


def test_rays_join_their_stations_underground():
    survey = line(hills)
    for layout in (survey.layout, survey.layout[:, ::-1]):
        physics = on_default_grid(blank_survey("refraction", survey.stations, layout))
        rays = physics.rays(rough_model(physics.grid))
        np.testing.assert_allclose([ray[[0, -1]] for ray in rays], survey.stations[layout])
        x, z = np.concatenate([np.linspace(r[:-1], r[1:], 9).reshape(-1, 2) for r in rays]).T
        assert (z <= physics.grid.elevation(x) + 1e-8).all()


def test_order_of_stations_and_direction_of_travel_do_not_matter():
    survey = line(hills, shots=np.arange(0, 48, 2.0))
    physics = on_default_grid(survey, draft=True)
    order = np.random.default_rng(0).permutation(len(survey.stations))
    layout = order.argsort()[survey.layout][::-1, ::-1]
    other = Refraction(
        blank_survey("refraction", survey.stations[order], layout), physics.grid, draft=True
    )
    model = rough_model(physics.grid)
    np.testing.assert_allclose(other.response(model)[::-1], physics.response(model))


@given(
    st.lists(st.floats(0, 100), min_size=2, max_size=12).filter(lambda x: np.ptp(x) > 1),
    st.floats(-0.5, 0.5),
    st.booleans(),
)
def test_any_stations_on_a_slope(x, slope, draft):
    x = np.array([*x, x[0]])
    pairs = np.indices((len(x), len(x))).reshape(2, -1).T
    survey = blank_survey("refraction", np.column_stack([x, slope * x]), pairs)
    physics = on_default_grid(survey, draft=draft)
    times, jacobian = physics.linearise(np.full(physics.grid.size, np.log(1000)))
    np.testing.assert_allclose(times, distances(survey) / 1000, atol=1e-6)
    np.testing.assert_allclose(jacobian.sum(axis=1), -times, atol=1e-12)


@pytest.mark.parametrize(("columns", "layers"), [(1, 1), (3, 1), (1, 40), (300, 90)])
def test_any_grid(columns, layers):
    survey = line()
    ground = ground_through(survey.stations)
    grid = Grid(np.linspace(5, 40, columns + 1), np.linspace(0, 12, layers + 1), ground)
    gradient = 20 if layers > 1 else 1e-6
    exact = 2 / gradient * np.arcsinh(gradient * distances(survey) / 1000)
    times = Refraction(survey, grid).response(by_depth(grid, lambda depth: 500 + gradient * depth))
    assert rms_error(times, exact) < 0.002


def test_start_recovers_a_gradient_despite_wild_picks():
    survey = line()
    times = 2 / 60 * np.arcsinh(60 * distances(survey) / 800)
    times[::15] *= 3
    physics = on_default_grid(replace(survey, readings=survey.readings.assign(value=times)))
    expected = by_depth(physics.grid, lambda depth: 400 + 60 * depth)
    np.testing.assert_allclose(physics.starting_model(), expected, atol=0.06)


def test_a_long_line_costs_the_same_for_each_pick():
    sizes = []
    for geophones in (100, 300):
        survey = line(geophones=geophones, shots=np.arange(0, geophones, 2.0), channels=36)
        physics = on_default_grid(survey, draft=True)
        times, jacobian = physics.linearise(by_depth(physics.grid, lambda depth: 500 + 30 * depth))
        assert rms_error(times, 2 / 30 * np.arcsinh(30 * distances(survey) / 1000)) < 0.005
        sizes.append(np.array([jacobian.nnz, physics._graph.lengths.nnz]) / len(times))
    assert (sizes[1] < 1.1 * sizes[0]).all()


def test_wild_models_give_finite_times(flat):
    model = np.random.default_rng(0).normal(7, 300, flat.grid.size)
    assert np.isfinite(flat.response(model)).all()
