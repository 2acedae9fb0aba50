import csv

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from backsolve import InputError, limits
from backsolve.tables.dates import parse_dates
from backsolve.tables.numbers import NumberStyle
from backsolve.tables.text import read_text
from backsolve.tables.writer import write_csv


@pytest.mark.parametrize(
    ("cells", "separator", "expected"),
    [
        (["1,234", "2.5"], ",", [1234, 2.5]),
        (["1,234", "2,5"], "\t", [1.234, 2.5]),
        (["1.234", "2,5", "1.234,5"], ";", [1234, 2.5, 1234.5]),
        (["1.234", "5.678"], ";", [1.234, 5.678]),
        (["1\xa0234,5", "1'234", "\u22122e-3", "n/a"], ";", [1234.5, 1234, -0.002, np.nan]),
    ],
)
def test_a_table_shows_its_own_decimal_mark(cells, separator, expected):
    style = NumberStyle.of(cells, separator)
    np.testing.assert_array_equal([style.parse(cell) for cell in cells], expected)


@pytest.mark.parametrize(("cells", "separator"), [(["1,234", "7"], "\t"), (["1.234", "987"], ";")])
def test_a_mark_that_could_be_either_is_refused(cells, separator):
    with pytest.raises(ValueError, match=r"could be 1\.234 or 1234"):
        NumberStyle.of(cells, separator).parse(cells[0])


@given(
    st.lists(st.floats(-1e9, 1e9), min_size=1),
    st.sampled_from([",.2f", ".5g", ".1f", "e"]),
    st.booleans(),
)
def test_numbers_come_back_in_either_convention(values, layout, continental):
    cells = [format(value, layout) for value in [*values, 0.5]]
    expected = [float(cell.replace(",", "")) for cell in cells]
    if continental:
        cells = [cell.translate(str.maketrans(".,", ",.")) for cell in cells]
    style = NumberStyle.of(cells, ";" if continental else ",")
    assert [style.parse(cell) for cell in cells] == expected


@pytest.mark.parametrize(
    "cells",
    [
        ("2024-02-01", "2024-02-13 00:00"),
        ("1.2.2024", "13.2.2024"),
        ("01/02/2024", "13/02/2024"),
        ("2/1/24", "2/13/24"),
        ("1 Feb 2024", "13 Feb 2024"),
    ],
)
def test_dates_in_any_order(cells):
    assert parse_dates(cells).astype("datetime64[D]").astype(str).tolist() == [
        "2024-02-01",
        "2024-02-13",
    ]


def test_dates_that_could_be_either_are_refused():
    with pytest.raises(ValueError, match="day/month or month/day"):
        parse_dates(["01/02/2024", "01/03/2024"])


def test_written_text_stays_text_and_numbers_stay_numbers(tmp_path):
    names = ["=1+1", "@cmd", "-2+3", " +x", "-5", "a\r=b", "Zoë"]
    write_csv(pd.DataFrame({"=case": names, "value": -1.5}), path := tmp_path / "out.csv")
    with path.open(newline="", encoding="utf-8") as file:
        cells, values = zip(*csv.reader(file), strict=True)
    assert cells == ("'=case", "'=1+1", "'@cmd", "'-2+3", "' +x", "-5", "a\r=b", "Zoë")
    assert set(values[1:]) == {"-1.5"}


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (None, "no such file"),
        (b" \n", "empty"),
        (b"PK\x03\x04...", "workbook"),
        (b"case,peak\nab\0c,1.5\n ", "not text"),
        (bytes(range(256)) * 9, "not text"),
    ],
)
def test_files_that_cannot_be_read_say_why(tmp_path, content, message):
    if content is not None:
        (tmp_path / "file").write_bytes(content)
    with pytest.raises(InputError, match=message):
        read_text(tmp_path / "file")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16", "utf-16-le"])
def test_padding_at_the_end_is_no_part_of_the_text(tmp_path, encoding):
    (tmp_path / "file").write_bytes("x,z\r\n1,2\r\n\x1a\0\0\0\0".encode(encoding))
    assert read_text(tmp_path / "file") == "x,z\n1,2\n"


def test_a_file_past_the_limit_is_refused(tmp_path):
    with (tmp_path / "huge").open("wb") as file:
        file.truncate(limits.FILE_BYTES.most + 1)
    with pytest.raises(InputError, match="bytes, but the limit is 200,000,000"):
        read_text(tmp_path / "huge")


@given(st.text(st.characters(exclude_categories=["Cs", "Cc"]), max_size=8))
def test_utf8_is_never_taken_for_another_encoding(tmp_path_factory, name):
    path = tmp_path_factory.getbasetemp() / "names.csv"
    path.write_text(
        text := f"case,peak\n{name} \N{LESS-THAN OR EQUAL TO} \N{EURO SIGN},1\n", "utf-8"
    )
    assert read_text(path) == text
