"""Slips in home-made tables and options, which must never give a wrong section in silence."""

import numpy as np
import pytest

from backsolve import InputError, read_survey

WENNER = np.array(
    [(i, i + 3 * a, i + a, i + 2 * a) for a in (1, 2, 3) for i in range(12 - 3 * a)], dtype=float
)
PAIRS = np.array([(s, g) for s in (0, 4, 8, 11) for g in range(12) if g != s], dtype=float)


def table(header, rows, tail):
    return header + "\n" + "".join(",".join(f"{x:g}" for x in row) + f",{tail}\n" for row in rows)


@pytest.mark.parametrize(
    ("header", "layout", "value"),
    [("a_x,b_x,m_x,n_x,r", WENNER, 2), ("shot_x,geophone_x,t", PAIRS, 0.01)],
)
def test_positions_that_differ_by_millimetres_are_one_station(write, header, layout, value):
    jitter = np.random.default_rng(0).normal(0, 0.004, layout.shape).round(3)
    if "shot" in header:
        jitter[:, 0] = 0
    survey = read_survey(write(table(header, 2 * layout + jitter, value)))
    np.testing.assert_allclose(survey.stations[:, 0], 2 * np.arange(12), atol=0.01)
    np.testing.assert_array_equal(survey.layout, layout)
    assert "taken as 12 stations" in survey.notes[0]


def test_shots_a_step_beside_their_geophones_stay_apart(write):
    survey = read_survey(write(table("shot_x,geophone_x,t", 2 * PAIRS + [0.02, 0], 0.01)))
    assert len(survey.stations) == 16


def test_electrodes_counted_from_zero_are_not_taken_for_remote_ones(write):
    with pytest.raises(InputError, match=r"line 2: A or M is electrode 0\. Number .* from 1"):
        read_survey(write(table("a,b,m,n,r", WENNER, 2)), spacing=2)
    poles = (WENNER + 1) * [1, 0, 1, 1]
    assert read_survey(write(table("a,b,m,n,r", poles, 2)), spacing=2).readings["b"].isna().all()


def test_a_time_of_day_beside_resistances_is_ignored(write):
    header = "C1[el],C2[el],P1[el],P2[el],Vmn [mV],Iab [mA],time"
    survey = read_survey(write(table(header, WENNER + 1, "10,5,2024-01-01T10:00")), spacing=2)
    np.testing.assert_array_equal(survey.layout, WENNER)
    np.testing.assert_allclose(survey.readings["value"], 2)


def test_an_error_meant_as_milliseconds_or_per_cent_is_questioned(samples):
    with pytest.raises(InputError, match=r"0\.5 s is more than the largest .* 0\.0005"):
        samples["sgt"].read(error=0.5)
    assert 'Write a share as "3%"' in samples["unified"].read(error=1).notes[-1]
    assert not samples["unified"].read(error=0.01).notes


def test_take_accepts_no_rows_or_one_and_names_a_wrong_one(samples):
    survey = samples["unified"].read()
    assert survey.take([]).readings.empty
    assert survey.take(3).readings["value"].tolist() == [survey.readings["value"][3]]
    assert repr(survey) == '<resistivity survey "line": 8 stations, 12 readings, 0 dropped>'
    with pytest.raises(InputError, match=r"99 .* each of the 12 readings"):
        survey.take([99])
