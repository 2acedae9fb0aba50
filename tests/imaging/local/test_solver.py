"""Local inversions recover known earths, and say so when they cannot."""

from dataclasses import replace

import numpy as np
import pytest

from backsolve import Body, Earth, InputError, Layer, invert, read_survey, simulate
from backsolve.imaging.local import inversion
from backsolve.imaging.local.solver import ERROR_CEILING
from backsolve.imaging.physics.resistivity import cells
from backsolve.imaging.survey import ErrorModel
from backsolve.imaging.synthetic import judged_points
from benchmarks.imaging.lines import section_error
from benchmarks.imaging.robustness import held_out, spoiled

BLOCK = Earth([Layer(100)], bodies=[Body(20, [(24, -2), (36, -2), (36, -7), (24, -7)])])
VALLEY = Earth([Layer(600, [(10, 3), (30, 7), (50, 3)], gradient=30), Layer(2200, gradient=40)])
EARTHS = {"dipole-dipole": BLOCK, "refraction": VALLEY}


def local(survey, **options):
    return invert(survey, method="local", **options)


def truth_of(survey, earth):
    x, z = judged_points(survey)
    return x, z, earth.sample(x, z)


def with_readings(survey, **columns):
    return replace(survey, readings=survey.readings.assign(**columns))


@pytest.fixture(scope="module", params=EARTHS)
def case(request):
    earth = EARTHS[request.param]
    survey = simulate(earth, array=request.param, stations=32)
    return survey, local(survey), truth_of(survey, earth)


@pytest.fixture(scope="module")
def block():
    return simulate(BLOCK, stations=32)


def test_a_known_earth_is_recovered_to_the_noise(case):
    survey, section, truth = case
    assert section.status == "fitted"
    assert 0.7 < section.chi2 < 1.1
    assert section_error(section, *truth) < 0.12
    misfit = (section.predict(survey) - survey.readings["value"]) / survey.readings["error"]
    assert np.mean(misfit[section.verdict.kept] ** 2) == pytest.approx(section.chi2)


def test_bounds_hold_most_of_the_truth(case):
    _, section, (x, z, truth) = case
    low, high = section.bounds(x, z)
    assert np.mean((low <= truth) & (truth <= high)) > 0.8
    assert np.median(high / low) < 3


def test_wild_readings_are_listed_and_do_not_shape_the_section(case):
    survey, section, truth = case
    bad, rows = spoiled(survey, np.random.default_rng(0))
    found = local(bad)
    assert found.status == "fitted"
    assert found.verdict.rejected[rows].mean() > 0.9
    assert found.verdict.rejected.sum() <= len(rows) + 1
    assert section_error(found, *truth) < 1.1 * section_error(section, *truth)


def test_the_order_of_the_readings_does_not_matter(case):
    survey, section, _ = case
    shuffled = survey.take(np.random.default_rng(0).permutation(len(survey.readings)))
    np.testing.assert_allclose(local(shuffled).model, section.model, atol=0.02)
    np.testing.assert_array_equal(local(survey).model, section.model)


def test_larger_errors_give_a_smoother_section(case):
    survey, section, _ = case
    blunt = local(with_readings(survey, error=3 * survey.readings["error"])).inversion
    roughness = [blunt.roughness(m - blunt.reference) for m in (blunt.model, section.model)]
    assert roughness[0] < 0.5 * roughness[1]


def test_errors_far_too_small_stall_without_tearing_the_section(case):
    survey, section, truth = case
    found = local(with_readings(survey, error=survey.readings["error"] / 5))
    assert found.status == "stalled"
    assert section_error(found, *truth) < 1.2 * section_error(section, *truth)


def test_readings_that_were_left_out_are_predicted(case):
    survey = case[0]
    hidden = np.random.default_rng(0).random(len(survey.readings)) < 0.2
    readings = survey.take(hidden).readings
    misfit = local(survey.take(~hidden)).predict(survey.take(hidden)) - readings["value"]
    assert np.mean((misfit / readings["error"]) ** 2) < 2


def test_limits_hold_and_a_start_is_used(case):
    survey, section, _ = case
    least, greatest = np.exp(np.quantile(section.model, [0.02, 0.9]))
    model = local(survey, limits=(least, greatest)).model
    assert np.log(least) <= model.min() < model.max() <= np.log(greatest)
    again = local(survey, start=section.sample)
    np.testing.assert_allclose(again.inversion.reference, section.model)
    assert again.status == "fitted"


@pytest.mark.parametrize("start", [1, 1e4])
def test_a_start_that_is_far_off(block, start):
    assert section_error(local(block, start=start), *truth_of(block, BLOCK)) < 0.12


@pytest.mark.parametrize(
    "options", [{"start": -1}, {"start": "soil"}, {"limits": (10, 5)}, {"limits": 3}]
)
def test_bad_starts_and_limits_are_named(block, options):
    with pytest.raises(InputError, match=f"{next(iter(options))}: "):
        local(block, **options)


@pytest.mark.parametrize(("array", "value"), [("wenner", 37), ("refraction", 1200)])
def test_a_uniform_earth_comes_back(array, value):
    section = local(simulate(Earth([Layer(value)]), array=array, stations=24, noise=0))
    np.testing.assert_allclose(np.exp(section.model), value, rtol=0.005)


def test_a_small_spread_over_two_layers_is_not_taken_for_noise():
    earth = Earth([Layer(500, 3), Layer(2000)], topography=[(0, 100), (30, 104)])
    surveys = [simulate(earth, array="refraction", stations=16, rng=seed) for seed in range(12)]
    # The starting gradient alone gives 2.5 to 4. Noise moves the chi² of so few picks by 0.16.
    chi2 = [local(survey).chi2 for survey in surveys]
    assert np.median(chi2) < 1.15
    assert max(chi2) < 1.4


@pytest.mark.parametrize(("shortfall", "status"), [(2, "fitted"), (8, "stalled")])
def test_assumed_errors_rise_only_to_their_ceiling(block, shortfall, status):
    survey = with_readings(block, error=block.readings["error"] / shortfall)
    section = local(replace(survey, error_model=ErrorModel("assumed", "1%")))
    raised = section.survey.readings["error"] / survey.readings["error"]
    assert section.status == status
    assert raised.between(1.2, min(shortfall, ERROR_CEILING) + 1e-9).all()
    assert "raised" in section.survey.error_model.description


def test_a_bad_electrode_is_blamed(block):
    touched = (block.layout == 20).any(axis=1)
    noise = np.exp(touched * np.random.default_rng(0).normal(0, 1.5, len(touched)))
    section = local(with_readings(block, value=block.readings["value"] * noise))
    assert section.verdict.blame()["stations"][0]["station"] == 21


def test_what_is_seen_does_not_depend_on_the_scale(block):
    section = local(block)
    larger = local(replace(block, stations=100 * block.stations))
    np.testing.assert_allclose(larger.visibility, section.visibility, atol=0.01)
    seen = section.visibility.reshape(section.grid.shape) >= 0.5
    assert seen[5:-5, 0].all()
    assert not seen[:, -1].any()
    assert seen[len(seen) // 2].sum() > seen[3].sum()


def test_a_long_line_gives_the_same_section_from_a_sparse_jacobian(monkeypatch):
    survey = simulate(BLOCK, stations=64, channels=16)
    whole = local(survey)
    deviation = whole.inversion.deviation()
    monkeypatch.setattr(cells, "_LARGE_JACOBIAN", 0)
    monkeypatch.setattr("backsolve.imaging.local.misfit.LARGEST_DENSE", 0)
    monkeypatch.setattr(inversion, "_WINDOW", 700)
    section = local(survey)
    assert np.std(section.model - whole.model) < 0.03
    assert np.median(np.abs(section.inversion.deviation() / deviation - 1)) < 0.15
    np.testing.assert_allclose(section.visibility, whole.visibility, atol=0.1)


def test_koenigsee(public_data):
    path = public_data / "surveys/sgt/koenigsee.sgt"
    survey = read_survey(path)
    section = local(survey)
    assert section.status == "fitted"
    assert np.sqrt(np.mean((section.predict(survey) - survey.readings["value"]) ** 2)) < 0.0006
    assert held_out(read_survey(path, error=0.0005), seed=0) < 0.66
