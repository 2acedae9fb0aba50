"""Error models, merged reciprocals and suspects, on readings whose noise is known."""

from dataclasses import replace

import numpy as np
import pytest

from backsolve import InputError
from backsolve.imaging.error_model import with_errors
from backsolve.imaging.geometry import geometric_factors, offsets
from backsolve.imaging.inspection import find_suspects
from backsolve.imaging.reciprocals import merge_reciprocals
from backsolve.imaging.survey import ErrorModel, Survey, tabulate_readings

STATIONS = np.column_stack([2.0 * np.arange(48), np.zeros(48)])


def survey_of(kind, layout, truth, noise, own=np.nan):
    value = truth + noise * np.random.default_rng(0).normal(size=len(truth))
    readings = tabulate_readings(kind, layout, value, own * np.ones(len(truth)))
    return Survey(kind, STATIONS, readings, ErrorModel("file", ""))


def dipoles(*, reciprocals):
    layout = np.array(
        [(i, i + 1, i + n + 1, i + n + 2) for n in range(1, 9) for i in range(46 - n)]
    )
    if reciprocals:
        layout = np.vstack([layout, layout[:, [3, 2, 0, 1]]])
    return layout, 100 / geometric_factors(STATIONS, layout)


def picks(noise, *, reciprocals, own=np.nan):
    geophones = range(48) if reciprocals else range(1, 48, 2)
    layout = np.array([(s, g) for s in range(0, 48, 2) for g in geophones if g != s])
    return survey_of("refraction", layout, 0.005 + offsets(STATIONS, layout) / 2000, noise, own)


def test_reciprocals_give_the_noise_of_resistances():
    layout, truth = dipoles(reciprocals=True)
    noise = 0.04 * np.abs(truth) + 0.002
    survey = with_errors(survey_of("resistivity", layout, truth, noise, own=1e-5))
    assert survey.error_model.source == "reciprocals"
    assert np.median(survey.readings["error"] / noise) == pytest.approx(1, abs=0.15)


@pytest.mark.parametrize("noise", [0.5e-3, 2e-3])
@pytest.mark.parametrize(
    ("reciprocals", "source", "most"), [(True, "reciprocals", 1.2), (False, "assumed", 1.8)]
)
def test_picks_get_one_absolute_error_that_follows_their_noise(noise, reciprocals, source, most):
    survey = with_errors(picks(noise, reciprocals=reciprocals))
    (error,) = survey.readings["error"].unique()
    assert survey.error_model.source == source
    assert 0.8 < error / noise < most


@pytest.mark.parametrize(("own", "source"), [(5e-4, "file"), (1e-6, "assumed"), (0.03, "assumed")])
def test_errors_of_picks_are_kept_if_credible(own, source):
    assert with_errors(picks(5e-4, reciprocals=False, own=own)).error_model.source == source


@pytest.mark.parametrize("share", [0.005, 0.01, 0.05])
def test_a_stated_model_is_kept_exactly(share):
    layout, truth = dipoles(reciprocals=False)
    survey = with_errors(survey_of("resistivity", layout, truth, 0, own=share * np.abs(truth)))
    np.testing.assert_array_equal(survey.readings["error"], share * np.abs(truth))


def test_stacking_deviations_are_replaced_and_the_user_overrides_all():
    layout, truth = dipoles(reciprocals=False)
    stack = np.random.default_rng(1).exponential(0.003, len(truth)) * np.abs(truth)
    raw = survey_of("resistivity", layout, truth, 0, own=stack)
    assumed, stated = with_errors(raw), with_errors(raw, stated="5% + 0.01")
    assert assumed.error_model.source == "assumed"
    assert "not used" in assumed.notes[0]
    assert (assumed.readings["error"] >= 0.03 * np.abs(truth)).all()
    assert stated.error_model == ErrorModel("user", "5% + 0.01 ohm")
    np.testing.assert_allclose(stated.readings["error"], 0.05 * np.abs(truth) + 0.01)
    with pytest.raises(InputError, match="error: expected a positive size"):
        with_errors(raw, stated=-1)


@pytest.mark.parametrize(("random", "shrunk"), [(0.03, np.sqrt(0.5)), (0.001, 1)])
def test_merging_averages_away_only_the_random_part_of_the_error(random, shrunk):
    layout, truth = dipoles(reciprocals=True)
    survey = survey_of("resistivity", layout, truth, random * np.abs(truth), 0.03 * np.abs(truth))
    merged, rows = merge_reciprocals(survey)
    half = len(truth) // 2
    np.testing.assert_array_equal(rows, np.tile(np.arange(half), 2))
    first, second = survey.readings["value"].to_numpy().reshape(2, -1)
    np.testing.assert_allclose(merged.readings["value"], (first - second) / 2)
    np.testing.assert_allclose(
        merged.readings["error"], shrunk * 0.03 * np.abs(truth[:half]), rtol=0.06
    )


def test_twins_that_contradict_each_other_count_for_little_and_dropped_rows_for_nothing():
    layout = np.array([(0, 5), (5, 0), (0, 6), (0, 7)])
    survey = survey_of("refraction", layout, np.array([0.01, 0.03, 0.02, 0.02]), 0, own=1e-3)
    survey = replace(survey, readings=survey.readings.assign(dropped=["", "", "no value", ""]))
    merged, rows = merge_reciprocals(survey)
    assert rows.tolist() == [0, 0, -1, 1]
    np.testing.assert_allclose(merged.readings[["value", "error"]], [[0.02, 0.01], [0.02, 0.001]])


@pytest.mark.parametrize("reciprocals", [False, True])
def test_a_bad_electrode_is_the_only_suspect(reciprocals):
    layout, truth = dipoles(reciprocals=reciprocals)
    clean = survey_of("resistivity", layout, truth, 0.02 * np.abs(truth))
    assert find_suspects(with_errors(clean)) == []
    wild = np.exp(np.random.default_rng(2).normal(0, 2, len(truth)) * (layout == 20).any(axis=1))
    survey = with_errors(survey_of("resistivity", layout, truth * wild, 0.02 * np.abs(truth)))
    assert [(suspect.role, suspect.x) for suspect in find_suspects(survey)] == [("electrode", 40)]


def test_a_late_trigger_is_found():
    survey = picks(3e-4, reciprocals=True, own=3e-4)
    survey.readings.loc[survey.readings["shot"] == 8, "value"] += 0.004
    (suspect,) = find_suspects(survey)
    assert (suspect.role, suspect.x) == ("shot", 16)
