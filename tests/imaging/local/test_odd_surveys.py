"""Surveys that are legal but unusual."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from backsolve import Earth, Layer, invert, simulate
from backsolve.imaging.synthetic import layouts
from backsolve.imaging.synthetic.readings import blank_survey

EARTHS = {
    "resistivity": Earth([Layer(200, 2), Layer(40)]),
    "refraction": Earth([Layer(500, 2, gradient=40), Layer(1500, gradient=30)]),
}
EVEN = np.arange(24.0)
PLACES = {
    "gap": (np.r_[EVEN[:12], EVEN[12:] + 15], 0),
    "uneven": (np.cumsum(np.random.default_rng(0).uniform(0.3, 2.5, 24)), 0),
    "close pair": (np.r_[EVEN[:12], 11.05, EVEN[12:23]], 0),
    "steep": (EVEN, 1.2 * EVEN),
    "cliff": (EVEN, 3.0 * (EVEN > 11)),
    "gully": (EVEN, np.minimum(np.abs(EVEN - 12), 5)),
    "reversed": (EVEN[::-1], 0.2 * EVEN),
    "map coordinates": (5_432_100.5 + EVEN, 2500 + np.sin(EVEN / 3)),
}


def measured(kind, x, z=0, layout=None, **fields):
    stations = np.column_stack(np.broadcast_arrays(x, z))
    if layout is None and kind == "refraction":
        layout = layouts.spread(EVEN, EVEN[1::3], 24)[1]
    elif layout is None:
        layout = layouts.roll_along(layouts.array_levels("dipole-dipole", len(x)), len(x))
    like = replace(blank_survey(kind, stations, np.array(layout)), **fields)
    return simulate(EARTHS[kind], like=like)


def check(survey, most_chi2=1.2):
    section = invert(survey, method="local")
    low, high = section.bounds(*survey.stations.T)
    values = section.sample(*survey.stations.T)
    assert section.chi2 <= most_chi2
    assert section.verdict.rejected.mean() <= 0.02
    assert ((low > 0) & (low <= values) & (values <= high) & np.isfinite(high)).all()
    assert np.isfinite(section.visibility).all()
    return section


@pytest.mark.parametrize("places", PLACES)
@pytest.mark.parametrize("kind", EARTHS)
def test_stations_anywhere(kind, places):
    survey = measured(kind, *PLACES[places])
    x, z = survey.stations.T
    shallow = check(survey).sample(x, z - 0.5)
    assert np.median(shallow) == pytest.approx(EARTHS[kind].sample(0, -0.5), rel=0.25)


@pytest.mark.parametrize("remotes", [{}, {"b": (-60, 0, 0), "n": (90, 0, 0)}, {"b": (12, 0, 80)}])
@pytest.mark.parametrize("array", ["pole-dipole", "pole-pole"])
def test_remote_electrodes(array, remotes):
    layout = layouts.roll_along(layouts.array_levels(array, 24), 24)
    section = check(measured("resistivity", EVEN, 0, layout, remotes=remotes))
    assert section.sample(12, -4.5) == pytest.approx(40, rel=0.4)


def test_signed_readings_of_any_four_electrodes():
    layout = np.random.default_rng(0).random((300, 24)).argsort()[:, :4]
    survey = measured("resistivity", EVEN, 0, layout)
    survey = survey.take(np.abs(survey.factors) < 300)
    assert 0.3 < (survey.readings["value"] < 0).mean() < 0.7
    assert (check(survey).predict(survey) * survey.readings["value"] > 0).all()


def test_a_sounding():
    half = np.geomspace(1.5, 60, 12)
    layout = [[2 + i, 14 + i, 0, 1] for i in range(12)]
    check(measured("resistivity", np.r_[-0.5, 0.5, -half, half], 0, layout))


@pytest.mark.parametrize("shots", [[-30, 0, 12, 23, 60], [0], [11.5], [-300, 0, 23]])
def test_shots_anywhere(shots):
    check(simulate(EARTHS["refraction"], array="refraction", stations=24, spacing=1, shots=shots))


def test_picks_at_the_shot():
    layout = [[shot, geophone] for shot in range(0, 24, 4) for geophone in range(24)]
    survey = measured("refraction", EVEN, 0, layout)
    assert (survey.valid & (survey.layout[:, 0] == survey.layout[:, 1])).any()
    assert not check(survey).predict(survey)[::28].any()


@settings(max_examples=12)
@given(st.sampled_from(list(EARTHS)), st.integers(4, 12), st.integers(0, 1000))
def test_a_handful_of_readings(kind, count, seed):
    survey = measured(kind, EVEN)
    check(survey.take(np.random.default_rng(seed).choice(np.flatnonzero(survey.valid), count)), 3)
