"""Electrode and topography files, spacings, reversed cables, and several files at once."""

import numpy as np
import pytest

from backsolve import InputError, read_survey
from backsolve.api.read import read_lines
from backsolve.imaging.reciprocals import reciprocal_pairs

SLOPE = np.column_stack([2.0 * np.arange(8), 50 + 1.5 * np.arange(8)])


def listed(template, order=range(8)):
    return "".join(template.format(*SLOPE[i], n=i + 1) + "\n" for i in order)


@pytest.mark.parametrize("name", ["prosys2", "protocol", "unified"])
@pytest.mark.parametrize(
    "text",
    [
        listed("{} {}"),
        "x,y,z,buried\n" + listed("{},0,{},False"),
        "Electrode;X (m);Elevation (m)\n" + listed("{n};{};{}", range(7, -1, -1)).replace(".", ","),
    ],
)
def test_an_electrode_file_moves_the_electrodes_and_keeps_the_resistances(
    samples, write, name, text
):
    sample = samples[name]
    survey = sample.read(electrodes=write(text), spacing=None)
    np.testing.assert_allclose(
        survey.stations[survey.layout], SLOPE[(sample.places / 2.5).astype(int)]
    )
    np.testing.assert_allclose(survey.readings["value"], sample.values)


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("prosys2", listed("{} {}", range(7)), "7 positions for 8 stations"),
        ("protocol", listed("{} {}", range(7)), "none for electrode 8"),
        ("protocol", "x,z,buried\n" + listed("{},{},1"), "8 electrodes are buried"),
        ("prosys2", listed("{n} {} {}"), "name the columns"),
    ],
)
def test_an_electrode_file_that_does_not_suit_is_refused(samples, write, name, text, message):
    with pytest.raises(InputError, match=message):
        samples[name].read(electrodes=write(text), spacing=None)


@pytest.mark.parametrize(
    ("text", "step"),
    [
        ("0 50\n17.5 60.5\n", 2.5),
        ("tape,z\n0,50\n17.5,60.5\n", 2),
        ("; TRN File\nunit=meters\n2\n0, 50\n17.5, 60.5\n", 2),
    ],
)
@pytest.mark.parametrize("name", ["supersting", "plotrefa"])
def test_topography_is_interpolated_to_the_stations(samples, write, name, text, step):
    survey = samples[name].read(topography=write(text))
    np.testing.assert_allclose(survey.stations, SLOPE * [step / 2, 1])


def test_a_true_spacing_scales_apparent_resistivity(samples):
    nominal, true = samples["res2dinv"].read(), samples["res2dinv"].read(spacing=0.5)
    np.testing.assert_allclose(true.stations, nominal.stations / 5)
    np.testing.assert_array_equal(true.readings["value"], nominal.readings["value"])


def test_a_reversed_cable_mirrors_the_line(sample):
    survey = sample.read(reversed_cable=True)
    np.testing.assert_allclose(survey.stations[survey.layout, 0], 17.5 - sample.places)


def table(places, values):
    rows = "".join(f"{a},{b},{m},{n},{r}\n" for (a, b, m, n), r in zip(places, values, strict=True))
    return f"ax,bx,mx,nx,r\n{rows}"


@pytest.mark.parametrize("turned", [False, True])
def test_normal_and_reciprocal_files_are_one_line(samples, write, turned):
    places, values = samples["table"].places, samples["table"].values
    exchanged = places[:, [2, 3, 0, 1]]
    files = [
        write(table(places, values), "there.csv"),
        write(table(17.5 - exchanged if turned else exchanged, 1.004 * values), "back.csv"),
    ]
    batch = read_lines(files)
    (survey,) = batch.surveys
    assert "read as one line" in batch.assumption
    assert len(reciprocal_pairs(survey)[0]) == 12
    assert any("reversed" in note for note in survey.notes) == turned
    assert survey.error_model.source == "reciprocals"


def test_reciprocals_go_with_the_day_that_they_agree_with_best(samples, write):
    places, values = samples["table"].places, samples["table"].values
    files = [
        write(table(places[:, order], wetter * values), f"{day}-{way}.csv")
        for way, order in (("there", [0, 1, 2, 3]), ("back", [2, 3, 0, 1]))
        for day, wetter in (("monday", 1), ("tuesday", 0.95))
    ]
    lines = [list(survey.origin.files) for survey in read_lines(files).surveys]
    assert lines == [list(map(str, files[::2])), list(map(str, files[1::2]))]


def test_the_same_sequence_twice_is_two_lines_unless_told(samples, write):
    files = [write(samples["prosys2"].text, name) for name in ("line.csv", "line.txt")]
    batch = read_lines(files)
    assert "2 separate lines" in batch.assumption
    assert len({survey.name for survey in batch.surveys}) == 2
    assert len(read_survey(files).readings) == 24


def test_files_of_single_shots_are_one_line_unless_a_shot_repeats(write):
    def shot(x, name):
        picks = "".join(f"{g} {abs(g - x)} 1\n" for g in range(2, 12, 2))
        return write(f"1996 0 3.0\n0 1 2\n{x} 5 0\n{picks}0 0\n", name)

    files = [shot(0, "a.vs"), shot(5, "b.vs"), shot(13, "c.vs")]
    (survey,) = read_lines(files).surveys
    assert (len(survey.stations), len(survey.readings)) == (8, 15)
    assert len(read_lines(files, one_line=False).surveys) == 3
    with pytest.raises(InputError, match="same shot into the same geophones"):
        read_lines([*files, shot(5, "d.vs")])


def test_picks_and_resistances_are_never_joined(samples, write):
    files = [write(samples[name].text, name) for name in ("sgt", "unified")]
    assert len(read_lines(files).surveys) == 2
    with pytest.raises(InputError, match="different kinds"):
        read_survey(files)
