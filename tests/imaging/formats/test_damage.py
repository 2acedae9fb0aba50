"""Every format, saved in other ways or damaged: the right survey, or a clear error."""

import re
import tracemalloc
import warnings

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from backsolve import InputError
from backsolve.imaging.inspection import describe

COUNTED = ("unified", "res2dinv", "general", "supersting", "protocol", "sgt", "plotrefa")
JUNK = [
    "",
    "x",
    "nan",
    "inf",
    "-1",
    "0",
    "1e308",
    "99999999999",
    "1.5",
    '"',
    "#",
    "\n",
    "\0",
    ",",
    "²",
]


def decimal_commas(text):
    return re.sub(r"(?<=\d)\.(?=\d)", ",", text.replace(",", ";"))


SAVED_AS = {
    "clean": str,
    "crlf": lambda text: text.replace("\n", "\r\n"),
    "cr": lambda text: text.replace("\n", "\r"),
    "utf-16": lambda text: text.encode("utf-16"),
    "bom": lambda text: text.encode("utf-8-sig"),
    "latin-1 title": lambda text: f"Profil Nord, Gelände am Fluß\n{text}".encode("cp1252"),
    "upper": str.upper,
    "lower": str.lower,
    "empty rows": lambda text: text.replace("\n", "\n\n"),
    "semicolons": lambda text: text.replace(",", ";").replace("\t", ";"),
    "decimal commas": decimal_commas,
}


@pytest.mark.parametrize("way", SAVED_AS)
def test_the_way_a_file_is_saved_does_not_matter(sample, way):
    sample.check(sample.read(SAVED_AS[way](sample.text)))


def attempt(sample, text):
    """The survey, if it is sound; None if it is refused by name."""
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        try:
            survey = sample.read(text)
        except InputError as error:
            assert "line.dat" in str(error) or "spacing" in str(error)
            return None
        describe(survey)
    usable = survey.readings[survey.valid]
    assert np.isfinite(survey.stations).all()
    assert np.isfinite(usable[["value", "error"]]).all(axis=None)
    assert (usable["error"] > 0).all()
    return survey


@settings(max_examples=15)
@given(share=st.floats(0, 1))
def test_a_cut_file_is_refused_or_right_as_far_as_it_goes(sample, share):
    survey = attempt(sample, sample.text[: int(share * len(sample.text))])
    if survey is not None:
        count = len(survey.readings)
        assert count == 12 or sample.name not in COUNTED
        # A last number that lost its final digits is still a number.
        sample.check(survey.take(slice(count - 1)), slice(count - 1))


@settings(max_examples=15)
@given(data=st.data())
def test_shuffled_lines_never_crash(sample, data):
    lines = sample.text.splitlines(keepends=True)
    start = data.draw(st.integers(0, len(lines) - 2))
    lines[start : start + 5] = data.draw(st.permutations(lines[start : start + 5]))
    survey = attempt(sample, "".join(lines))
    assert survey is None or len(survey.readings) <= 12


@settings(max_examples=25)
@given(data=st.data())
def test_a_corrupt_field_never_crashes(sample, data):
    field = data.draw(st.sampled_from(list(re.finditer(r"[^\s,]+", sample.text))))
    junk = data.draw(st.sampled_from(JUNK))
    attempt(sample, sample.text[: field.start()] + junk + sample.text[field.end() :])


def test_text_in_a_number_is_refused_with_its_line(sample):
    lines = sample.text.split("\n")
    place = {"terrameter": 8, "pyrefra": 5}.get(sample.name, len(lines) - 6)
    lines[place] = re.sub(r"(\d)\.(\d)", r"\1.O\2", lines[place])
    with pytest.raises(InputError, match=f"line {place + 1}"):
        sample.read("\n".join(lines))


@pytest.mark.parametrize("name", COUNTED)
def test_a_promise_of_a_billion_rows_is_refused_in_little_memory(samples, name):
    text = re.sub(
        r"(?m)(^|Records: )12$|(?<=^0\.0 )6", r"\g<1>1000000000", samples[name].text, count=1
    )
    samples[name].read()
    tracemalloc.start()
    with pytest.raises(InputError, match=r"line \d+: 1,000,000,000 readings, but the limit"):
        samples[name].read(text)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 5e6


@pytest.mark.parametrize(
    ("name", "old", "new", "message"),
    [
        ("plotrefa", "0 2 2.5", "0 5 2.5", "line 17: the header promises 5 shots, found 2"),
        ("sgt", "\n12\n", "\n40\n", "line 24: the header promises 40 readings, found 12"),
        ("unified", "\n12\n", "\n13\n", "line 25: the header promises 13 readings, found 12"),
        ("unified", "\n12\n", "\n11\n", "line 24: the header promises 11 readings, but more"),
        ("res2dinv", "\n12\n", "\n11\n", "promises 11 readings, but more follow"),
        ("lund", "\n7 1\n", "\n6 1\n", "line 17: a reading outside any block"),
        ("sgt", "\n1 2 ", "\n1 9 ", "line 13: expected station numbers from 1 to 8"),
    ],
)
def test_wrong_counts_and_numbers_are_named(samples, name, old, new, message):
    with pytest.raises(InputError, match=message):
        samples[name].read(samples[name].text.replace(old, new))


def test_a_file_that_stops_within_its_last_number_is_refused(samples):
    with pytest.raises(InputError, match="line 13: the file stops within a number"):
        samples["table"].read(samples["table"].text[:-4])
