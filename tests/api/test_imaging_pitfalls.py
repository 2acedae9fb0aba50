"""Faults that users of other inversion programs report. For files, see imaging/formats."""

import json
from dataclasses import replace

import meshio
import numpy as np
import pandas as pd
import pytest
from threadpoolctl import threadpool_limits

from backsolve import Earth, Layer, invert, read_survey, simulate

SOIL_ON_ROCK = Earth([Layer(40, 3), Layer(400)], topography=[(0, 100), (30, 103)])


@pytest.fixture(scope="module")
def survey():
    return simulate(SOIL_ON_ROCK, stations=16, noise="2%")


@pytest.fixture(scope="module")
def results(survey, tmp_path_factory):
    folder = tmp_path_factory.mktemp("results")
    invert(survey, method="local", out=folder, rng=7)
    return folder


def with_columns(survey, **columns):
    return replace(survey, readings=survey.readings.assign(**columns))


def test_the_seed_alone_decides_the_section(survey):
    with threadpool_limits(1):
        first = invert(survey, budget=40, rng=3)
    with threadpool_limits(4):
        second = invert(survey, budget=40, rng=3)
    np.testing.assert_array_equal(first.model, second.model)
    assert first.settings["seed"] == 3


def test_smoothing_follows_the_errors(survey):
    sharp = invert(survey, method="local")
    smooth = invert(with_columns(survey, error=10 * survey.readings["error"]), method="local")
    assert sharp.status == smooth.status == "fitted"
    assert np.ptp(smooth.model) < 0.9 * np.ptp(sharp.model)


def test_a_high_misfit_is_stalled_and_blames_the_bad_electrode(survey):
    touches = (survey.layout == 7).any(axis=1)
    scatter = np.exp(np.random.default_rng(0).normal(0, 0.5, len(touches)) * touches)
    section = invert(with_columns(survey, value=survey.readings["value"] * scatter), method="local")
    blame = section.summary()["blame"]
    assert section.status == "stalled"
    assert blame["stations"][0]["x"] == survey.stations[7, 0]
    assert all(touches[entry["reading"] - 1] for entry in blame["readings"][:5])


def test_unseen_ground_is_flagged_whatever_the_scale(survey, results):
    cells = pd.read_csv(results / "model.csv")
    assert cells["seen"][cells["x"].between(8, 22) & (cells["depth"] < 2)].all()
    assert not cells["seen"][cells["depth"] == cells["depth"].max()].all()
    larger = invert(replace(survey, stations=100 * survey.stations), method="local")
    depth = json.loads((results / "summary.json").read_text())["depth_of_investigation_m"]
    assert larger.summary()["depth_of_investigation_m"] == pytest.approx(100 * depth, rel=0.02)


def test_every_run_exports_with_z_up(survey, results):
    cells = pd.read_csv(results / "model.csv")
    assert 102 < cells["z"].max() < 103
    assert cells["z"].corr(cells["value"]) < 0
    assert meshio.read(results / "model.vtk").points[:, 2].max() == pytest.approx(103)
    surfer = (results / "model.grd").read_text().splitlines()
    assert (surfer[0], float(surfer[3].split()[1])) == ("DSAA", pytest.approx(103))
    cleaned = read_survey(results / "cleaned.ohm")
    np.testing.assert_allclose(cleaned.readings["value"], survey.readings["value"])


def test_the_report_says_that_surface_electrodes_were_assumed(results):
    assert "Surface electrodes were assumed" in (results / "report.html").read_text("utf-8")
    assert "on the surface" in json.loads((results / "summary.json").read_text())["assumed"]


@pytest.mark.parametrize("method", ["local", "search"])
@pytest.mark.parametrize(("array", "value"), [("dipole-dipole", 75), ("refraction", 1200)])
def test_a_uniform_earth_comes_back(array, value, method):
    survey = simulate(Earth([Layer(value)]), array=array, stations=12, noise=0)
    cells = invert(survey, method=method, budget=40).table
    np.testing.assert_allclose(cells["value"][cells["seen"]], value, rtol=0.005)
