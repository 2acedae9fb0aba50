"""Other people's files, against counts and first readings worked out independently."""

import json

import numpy as np
import pytest

from backsolve import InputError, read_survey
from backsolve.api.read import read_lines
from backsolve.imaging.formats.detection import read_recording
from backsolve.imaging.geometry import REMOTE, geometric_factors
from backsolve.imaging.reciprocals import reciprocal_pairs

REFUSED = {
    "unified/reciprocal.ohm": "a 3D layout",
    "r2_protocol/river_protocol.dat": "no positions",
    "r2_protocol/ip_protocol.dat": "no positions",
}


def check_first(path, first):
    """With x as written in the file."""
    recording = read_recording(path)
    stations, value = recording.layout[0], recording.value[0]
    roles = ("shot", "geophone") if recording.kind == "refraction" else "ABMN"
    for role, station in zip(roles, stations, strict=True):
        if f"{role}_no" in first:
            assert station + 1 == first[f"{role}_no"]
        elif first[f"{role}_x"] == "remote":
            assert station == REMOTE
        else:
            assert recording.points[station, 0] == pytest.approx(first[f"{role}_x"])
    if "t" in first or "r" in first:
        assert value == pytest.approx(first.get("t", first.get("r")))
    elif "u" in first:
        assert value == pytest.approx(first["u"] / first["i"])
    else:
        flat = recording.points * [1, 0, 0]
        factor = geometric_factors(flat, recording.layout[:1], recording.remotes)[0]
        assert factor * value == pytest.approx(first["rhoa"])
        if "err_ohm_m" in first:
            assert factor * recording.error[0] == pytest.approx(first["err_ohm_m"])
    if "err_ohm" in first:
        assert recording.error[0] == pytest.approx(first["err_ohm"])
    return recording


def test_every_file_reads_to_its_answers(public_data):
    answers = json.loads((public_data / "surveys/answers.json").read_text())
    assert answers
    for answer in answers:
        path = public_data / "surveys" / answer["file"]
        recording = check_first(path, answer["first"])
        assert (len(recording.points), len(recording.value)) == (answer["stations"], answer["data"])
        if answer["file"] in REFUSED:
            with pytest.raises(InputError, match=REFUSED[answer["file"]]):
                read_survey(path)
            continue
        survey = read_survey(path)
        assert len(survey.stations) == answer["stations"], path
        np.testing.assert_array_equal(survey.readings["value"], recording.value)
        assert np.ptp(survey.stations[:, 1]) == pytest.approx(answer["relief_m"], abs=0.006), path
        assert len(reciprocal_pairs(survey)[0]) == answer["reciprocal_pairs"], path


def test_a_river_bed_is_refused(public_data):
    folder = public_data / "surveys/r2_protocol"
    with pytest.raises(InputError, match="18 electrodes are buried"):
        read_survey(folder / "river_protocol.dat", electrodes=folder / "river_elec.csv")


def test_a_reciprocal_file_with_a_reversed_cable_is_found(public_data):
    (survey,) = read_lines(sorted(public_data.glob("surveys/syscal/reda_*")), spacing=0.25).surveys
    assert len(reciprocal_pairs(survey)[0]) == 990
    assert survey.stations[:, 0].max() == 47 * 0.25


def test_true_noise_is_kept_and_incredible_errors_are_not(public_data):
    for path in (*public_data.glob("earths/*.dat"), *public_data.glob("earths/*.sgt")):
        np.testing.assert_array_equal(
            read_survey(path).readings["error"], read_recording(path).error
        )
    assert read_survey(public_data / "surveys/unified/lake.ohm").error_model.source == "assumed"
    picks = read_survey(public_data / "surveys/sgt/koenigsee.sgt")
    assert picks.readings["error"].between(0.55e-3, 0.6e-3).all()
