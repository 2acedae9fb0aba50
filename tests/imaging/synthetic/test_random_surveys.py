import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from backsolve.imaging.geometry import geometric_factors
from backsolve.imaging.physics import physics_of
from backsolve.imaging.synthetic import judged_points, layouts, random_survey
from backsolve.imaging.synthetic.geology import FAMILIES
from backsolve.imaging.synthetic.readings import cell_model
from backsolve.imaging.synthetic.setting import Setting

KINDS = ["resistivity", "refraction"]


@given(st.sampled_from(KINDS), st.sampled_from(list(FAMILIES)), st.integers(0, 10**6))
def test_an_earth_is_the_same_at_any_size(kind, family, seed):
    x, depth = np.meshgrid(np.linspace(-20, 120, 50), np.linspace(0.01, 30, 40))
    small, large = (
        FAMILIES[family][0](Setting(kind, 100 * size, 15 * size, np.random.default_rng(seed)))(
            size * x, size * depth
        )
        for size in (1, 8)
    )
    assert np.isfinite(small).all()
    assert np.ptp(small) > 0.1
    np.testing.assert_allclose(small, large, atol=1e-4)


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("seed", range(3))
def test_the_truth_explains_the_readings_to_their_errors(kind, seed):
    survey, truth = random_survey(kind, seed, family="plume")
    physics = physics_of(survey)
    grid = physics.choose_grid(survey)
    predicted = physics(survey, grid).predict(cell_model(truth, grid))
    chi2 = np.mean(((survey.readings["value"] - predicted) / survey.readings["error"]) ** 2)
    assert 0.75 < chi2 < 1.5


@pytest.mark.parametrize("kind", KINDS)
def test_the_seed_decides_everything(kind):
    (first, truth), (again, _), (other, _) = (random_survey(kind, seed) for seed in (5, 5, 6))
    assert first.readings.equals(again.readings)
    assert not first.readings.equals(other.readings)
    assert truth.family in FAMILIES


def test_judged_points_lie_under_the_line():
    survey, truth = random_survey("refraction", 0)
    x, z = judged_points(survey)
    depth = np.interp(x, *survey.stations.T) - z
    assert 0 < depth.min() < depth.max() < 0.17 * np.ptp(survey.stations[:, 0])
    assert (truth(x, z) >= 200).all()


@given(st.sampled_from(list(layouts.ARRAYS)), st.integers(10, 60), st.integers(0, 30))
def test_arrays_fit_the_cable_and_read_positive_voltages(array, channels, extra):
    count = channels + extra
    layout = layouts.roll_along(layouts.array_levels(array, channels), count)
    stations = np.column_stack([np.arange(count), np.zeros(count)])
    assert layout.max() == count - 1
    assert np.ma.masked_less(layout, 0).ptp(axis=1).max() < channels
    assert len(np.unique(layout, axis=0)) == len(layout)
    assert (geometric_factors(stations, layout) > 0).all()
