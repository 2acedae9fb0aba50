"""What the search makes of earths whose truth is known."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np
import pytest

from backsolve import Body, Earth, InputError, Layer, invert, read_survey, simulate
from backsolve.imaging.search import windows
from backsolve.imaging.synthetic import judged_points


def slab(value, top, base):
    return Body(value, [(40, -top), (115, -top), (115, -base), (40, -base)])


def error(section, earth):
    x, z = judged_points(section.survey)
    return np.sqrt(np.mean(np.log10(section.sample(x, z) / earth.sample(x, z)) ** 2))


@pytest.fixture(scope="module")
def found(block):
    return invert(block[0], budget=150)


def test_a_block_comes_out_truer_than_in_the_plain_inversion(block, found):
    assert found.status == "fitted"
    assert error(found, block[1]) < 0.75 * error(found.plain, block[1])
    assert found.sample(22, -3) == pytest.approx(20, rel=0.3)


def test_the_bounds_hold_the_truth_and_widen_at_edges(block, found):
    x, z = judged_points(found.survey)
    (low, high), truth = found.bounds(x, z), block[1].sample(x, z)
    assert np.all((low <= found.sample(x, z)) & (found.sample(x, z) <= high))
    assert np.mean((low <= truth) & (truth <= high)) > 0.8
    at_base, in_host = np.ptp(np.log(found.bounds([22, 6], [-5, -1])), axis=0)
    assert at_base > 3 * in_host


def test_the_depth_to_a_value_has_a_band_around_the_truth(found):
    over_block = found.depth_to(45).query("19 < x < 25")
    assert over_block["depth"].to_numpy() == pytest.approx(1.5, abs=0.3)
    assert (over_block["depth_low"] < 1.5).all() and (over_block["depth_high"] > 1.5).all()


def test_its_chi2_is_that_of_the_section_it_gives(found):
    value, error = found.survey.readings[["value", "error"]].to_numpy().T
    residuals = ((value - found.predict(found.survey)) / error)[found.verdict.kept]
    assert found.chi2 == pytest.approx(np.mean(residuals**2))


def test_stacked_slabs_come_apart_and_one_body_does_not():
    def contrast(*bodies):
        survey = simulate(Earth([Layer(10)], bodies=bodies), stations=32, spacing=5, noise="3%")
        upper, gap, lower = invert(survey).sample(77, [-4, -9, -18])
        return min(upper, lower) / gap

    assert contrast(slab(100, 2.5, 6), slab(100, 12, 24)) > 5
    assert contrast(slab(40, 2.5, 24)) < 1.3


def test_a_refractor_is_found_at_its_depth():
    earth = Earth([Layer(600, thickness=6), Layer(2500)])
    section = invert(simulate(earth, array="refraction", stations=32, noise=1e-4), budget=100)
    assert section.depth_to(1200).query("15 < x < 45")["depth"].to_numpy() == pytest.approx(
        6, abs=0.7
    )
    assert error(section, earth) < 0.8 * error(section.plain, earth)
    assert section.depth_to(1200).query("15 < x < 45").eval("depth_low < 6 < depth_high").all()


@pytest.mark.parametrize("method", ["search", "perturb"])
def test_the_seed_alone_decides(block, method):
    def model(**options):
        return invert(block[0], method=method, budget=70, **options).model

    with ThreadPoolExecutor(3) as threads:
        alone, threaded = model(rng=1), model(rng=1, executor=threads)
    assert np.array_equal(alone, threaded)
    assert not np.array_equal(alone, model(rng=2))


def test_worker_processes_give_the_same_section(block):
    one, two = (invert(block[0], budget=70, workers=workers) for workers in (1, 2))
    assert np.array_equal(one.table, two.table)


@pytest.mark.parametrize("method", ["search", "perturb"])
@pytest.mark.parametrize("budget", [1, 5, 23])
def test_the_budget_is_kept(block, method, budget):
    section = invert(block[0], method=method, budget=budget)
    assert sum(trial.solves for trial in section.history.trials) <= budget
    assert section.status == "fitted"


def test_limits_bind_the_section_and_its_bounds(block):
    values = invert(block[0], budget=60, limits=(25, 105)).table[["low", "value", "high"]]
    assert values.min(axis=None) >= 25 - 1e-6 and values.max(axis=None) <= 105 + 1e-6


def test_the_published_loop_cools_and_stops_when_stationary(block):
    history = invert(block[0], method="perturb", budget=1000).history
    assert history.stop == "stationary"
    epsilons = [trial.epsilon for trial in history.trials]
    assert epsilons == sorted(epsilons, reverse=True) and epsilons[-1] < epsilons[0]


def test_a_long_line_is_searched_in_pieces():
    earth = Earth([Layer(30, thickness=2.3), Layer(300)])
    survey = simulate(earth, array="wenner", stations=140, channels=20, noise="2%")
    pieces = windows.cut(survey)
    assert [len(piece.stations) for piece in pieces] == [90, 90]
    for piece in pieces:
        assert np.isin(piece.readings["value"], survey.readings["value"]).all()
    section = invert(survey, budget=80)
    assert section.status == "fitted"
    assert error(section, earth) < 0.8 * error(section.plain, earth)


def test_the_slabs_of_an_independent_solver(public_data):
    section = invert(read_survey(public_data / "earths" / "slabs.dat"))
    upper, gap, lower = section.sample(275, [-9, -18.5, -37])
    assert min(upper, lower) / gap >= 5 and section.chi2 <= 1.15


@pytest.fixture(scope="module")
def shallow_rock():
    earth = Earth([Layer(40, thickness=3), Layer(400)])
    return simulate(earth, array="wenner", stations=14)


def test_a_search_that_tried_nothing_is_no_surer_than_the_local_inversion(shallow_rock):
    section = invert(shallow_rock, budget=1)
    own, plain = (np.ptp(np.log(s.bounds(13, -6))) for s in (section, section.plain))
    assert own >= 0.98 * plain


def test_resistive_rock_within_reach_counts_as_seen(shallow_rock):
    assert invert(shallow_rock, method="local").summary()["depth_of_investigation_m"] > 3.5


def test_a_stall_against_the_limits_names_them(shallow_rock):
    section = invert(shallow_rock, limits=(60, 200), budget=20)
    assert section.status == "stalled" and "your limits" in section.summary()["notes"][-1]


def test_the_search_never_loses_a_fit_that_the_plain_inversion_had():
    survey = simulate(Earth([Layer(40, thickness=3), Layer(400)]), stations=14)
    survey.readings.loc[(survey.layout[:, 2:] == 6).any(axis=1), ["value", "error"]] *= 4
    section = invert(survey, budget=120)
    assert section.status == section.plain.status == "fitted"


def test_predict_refuses_what_is_not_on_the_line(found):
    survey = found.survey
    assert len(found.predict(survey.take([]))) == 0
    with pytest.raises(InputError, match="same origin"):
        found.predict(replace(survey, stations=survey.stations + np.array([5000, 0])))
    with pytest.raises(InputError, match="read_survey"):
        found.predict("line.dat")


def test_cells_alone_keep_their_grid_and_their_fit(shallow_rock):
    section = invert(shallow_rock, budget=1)
    assert section.grid.shape == section.plain.grid.shape
    assert section.chi2 == pytest.approx(section.plain.chi2, rel=1e-3)
