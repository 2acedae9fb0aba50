import numpy as np
import pytest

import backsolve
from backsolve import Body, Earth, InputError, Layer
from backsolve.imaging.geometry import geometric_factors, offsets

UNIFORM = Earth([Layer(100)])
ARRAYS = ["wenner", "schlumberger", "dipole-dipole", "pole-dipole", "pole-pole", "gradient"]


def apparent(survey):
    return survey.readings["value"].to_numpy() * geometric_factors(survey.stations, survey.layout)


@pytest.mark.parametrize("array", ARRAYS)
def test_a_uniform_earth_gives_its_own_value(array):
    survey = backsolve.simulate(UNIFORM, array=array, stations=20, noise=0)
    np.testing.assert_allclose(apparent(survey), 100, rtol=0.005)


@pytest.mark.parametrize("lower", [10, 1000])
def test_two_layers_match_the_series_of_images(lower):
    earth = Earth([Layer(100, 4.3), Layer(lower)])
    survey = backsolve.simulate(earth, array="wenner", stations=24, noise=0)
    a = 2.0 * (survey.layout[:, 2] - survey.layout[:, 0])
    n = np.arange(1, 300)[:, None]
    images = ((lower - 100) / (lower + 100)) ** n
    terms = 1 / np.hypot(1, 8.6 * n / a) - 1 / np.hypot(2, 8.6 * n / a)
    np.testing.assert_allclose(apparent(survey), 100 + 400 * (images * terms).sum(0), rtol=0.01)


def test_head_waves_over_a_dipping_refractor():
    dip, critical = np.arctan(0.08), np.arcsin(600 / 2400)
    earth = Earth([Layer(600, [(-50, 1), (150, 17)]), Layer(2400)])
    survey = backsolve.simulate(earth, array="refraction", shots=[-6, 47, 94], noise=0)
    x = offsets(survey.stations, survey.layout)
    heights = (5 + 0.08 * survey.stations[survey.layout, 0]).sum(axis=1) * np.cos(dip)
    exact = np.minimum(x, x * np.cos(dip) * np.sin(critical) + heights * np.cos(critical)) / 600
    assert np.sqrt(np.mean((survey.readings["value"] / exact - 1) ** 2)) < 0.01


def test_noise_has_the_stated_size():
    noisy = backsolve.simulate(UNIFORM, stations=40, noise="4%", rng=3)
    assert np.std(apparent(noisy)) == pytest.approx(4, rel=0.12)
    np.testing.assert_allclose(noisy.readings["error"], 0.04 * noisy.readings["value"])


def test_layers_follow_the_ground_and_bodies_do_not():
    block = Body(7, [(2, 0), (4, 0), (4, 20), (2, 20)])
    layers = [Layer(100, 2), Layer(200, gradient=10)]
    earth = Earth(layers, bodies=[block], topography=[(10, 10), (0, 5)])
    values = earth.sample([0, 10, 10, 3, 3, 3], [4, 9, 5, 1, -1, 8])
    np.testing.assert_allclose(values, [100, 100, 230, 7, 255, np.nan])


@pytest.mark.parametrize(("array", "noise"), [("pole-dipole", "2%"), ("refraction", 0.0004)])
def test_the_file_reads_back_and_lends_its_layout(tmp_path, array, noise):
    layers, path = [Layer(500, 3), Layer(1500)], tmp_path / "new" / "line.dat"
    earth = Earth(layers, topography=[(0, 0), (20, 3)])
    made = backsolve.simulate(earth, array=array, stations=16, noise=noise, out=path)
    read = backsolve.read_survey(path)
    np.testing.assert_allclose(read.stations, made.stations)
    np.testing.assert_array_equal(read.layout, made.layout)
    np.testing.assert_allclose(read.readings["error"], made.readings["error"])
    again = backsolve.simulate(Earth(layers), like=path, noise=noise)
    np.testing.assert_allclose(again.readings["value"], read.readings["value"], rtol=1e-6)
    with pytest.raises(InputError, match="would be lost"):
        backsolve.simulate(Earth(layers), like=path, out=path)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"array": "winner"}, "Choose from wenner"),
        ({"stations": 3}, "no dipole-dipole reading fits"),
        ({"stations": 10**9}, "the limit is"),
        ({"stations": 2000, "array": "wenner"}, "readings, but the limit"),
        ({"spacing": float("nan")}, "spacing"),
        ({"shots": [1]}, "has none"),
        ({"array": "refraction", "shots": []}, "empty"),
        ({"noise": "loud"}, "noise: expected"),
        ({"like": "line.dat", "spacing": 3}, "sets the layout"),
    ],
)
def test_bad_options(options, cause):
    with pytest.raises(InputError, match=cause):
        backsolve.simulate(UNIFORM, **options)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("# nothing", "'layers' is missing"),
        ("[layers]\nvalue = 1", "double brackets"),
        ("[[layers]]\nvalue = ", "Invalid value"),
        ("[[layers]]\nvalue = -1", "positive"),
        ("[[layers]]\nvalue = '10'", "finite numbers"),
        ("[[layers]]\nvalue = 1\ndepth = 2", "unknown key 'depth'"),
        ("[[layers]]\nvalue = 1\nthickness = 2", "no thickness"),
        ("[[layers]]\nvalue = 1\n[[layers]]\nvalue = 2", "layer 1: give it a thickness"),
        ("[[layers]]\nvalue = 10\ngradient = -1", "reach zero"),
        ("[[layers]]\nvalue = 1\ntopography = [[0, 1]]", "above the first"),
        ("topography = [[0, 1], [0, 2]]\n[[layers]]\nvalue = 1", "given twice"),
        ("[[layers]]\nvalue = 1\n[[bodies]]\nvalue = 2\ncorners = [[0, 1]]", "3 or more"),
        (
            "[[layers]]\nvalue = 1\n[[bodies]]\nvalue = 2\ncorners = [[0, 2], [9, 2], [5, 8]]",
            "above the ground",
        ),
    ],
)
def test_bad_earth_files(tmp_path, text, cause):
    (tmp_path / "earth.toml").write_text(text)
    with pytest.raises(InputError, match=cause):
        backsolve.simulate(tmp_path / "earth.toml")
