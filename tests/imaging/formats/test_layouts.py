"""What each format can say, and which layouts are lines."""

import numpy as np
import pandas as pd
import pytest

from backsolve import InputError, read_survey
from backsolve.imaging.formats.writer import write_unified

NAN = np.nan
WENNER = "# a b m n r\n1 4 2 3 1.5\n2 5 3 6 1.5\n"


def places(survey):
    return np.where(survey.layout < 0, NAN, survey.stations[survey.layout, 0])


def apparent(survey):
    return survey.factors * survey.readings["value"]


def unified(points, header="x y z", readings=f"2\n{WENNER}"):
    listed = "".join(" ".join(map(str, point)) + "\n" for point in points)
    return f"{len(points)}\n# {header}\n{listed}{readings}"


@pytest.mark.parametrize(
    ("array", "row", "expected"),
    [
        (1, "2", [0, 6, 2, 4]),
        (2, "2", [0, NAN, 2, NAN]),
        (3, "2 3", [2, 0, 8, 10]),
        (3, "6 1.33", [6, 0, 14, 20]),
        (4, "2", [2, 0, 4, 6]),
        (5, "2", [0, 4, 2, 6]),
        (6, "2 3", [0, NAN, 6, 8]),
        (6, "2 -3", [8, NAN, 2, 0]),
        (7, "2 3", [0, 14, 6, 8]),
    ],
)
@pytest.mark.parametrize("midpoints", [0, 1])
def test_res2dinv_arrays(write, array, row, expected, midpoints):
    starts = np.arange(0, 20, 2)
    rows = "".join(f"{x + midpoints * np.nanmax(expected) / 2} {row} 80\n" for x in starts)
    survey = read_survey(write(f"1\n2.0\n{array}\n10\n{midpoints}\n0\n{rows}0\n0\n"))
    np.testing.assert_allclose(places(survey), starts[:, None] + expected, atol=0.03)
    np.testing.assert_allclose(apparent(survey), 80)


@pytest.mark.parametrize("centre", [lambda n: (n + 1) / 2, lambda n: n / 2 + 0.25])
def test_either_midpoint_of_a_pole_dipole_puts_electrodes_on_the_cable(write, centre):
    rows = [f"{x + a * centre(n)} {a} {n} 80\n" for a in (1, 2) for n in (1, 2) for x in range(5)]
    survey = read_survey(write(f"title\n1\n6\n20\n1\n0\n{''.join(rows)}0\n"))
    np.testing.assert_array_equal(survey.stations[:, 0], np.arange(11))


@pytest.mark.parametrize(("flag", "step"), [(1, 5), (2, 4)])
def test_res2dinv_topography_reaches_every_electrode(write, flag, step):
    text = f"slope\n5\n1\n2\n0\n0\n0 5 31.4159265\n5 5 31.4159265\n{flag}\n2\n0,100\n20,112\n1\n0\n"
    survey = read_survey(write(text))
    np.testing.assert_allclose(survey.stations, [[step * i, 100 + 3 * i] for i in range(5)])
    np.testing.assert_allclose(survey.readings["value"], 1)


def test_res2dinv_general_array_with_poles_ip_errors_and_a_topography_list(write):
    text = (
        "\n1\n11\n0\nType of data\n1\n3\n2\n1\nChargeability\nmV/V\n0.1,1\n"
        "Error estimate for data present\nType of error estimate (0=same unit as data)\n0\n"
        "4 -1,0 2,0 0,0 1,0 2.0 7 0.1 1\n3 -1,0 0,0 1,0 4.0 7 0.2 1\n2 0,0 2,0 8.0 7 0.4 1\n"
        "0\n0\nTopography in separate list\n1\n2\n-1 10\n2 10.3\n1\n0\n"
    )
    survey = read_survey(write(text))
    np.testing.assert_allclose(places(survey), [[-1, 2, 0, 1], [-1, NAN, 0, 1], [0, NAN, 2, NAN]])
    np.testing.assert_allclose(survey.stations[:, 1], [10, 10.1, 10.2, 10.3])
    np.testing.assert_allclose(survey.readings[["value", "error"]], [[2, 0.1], [4, 0.2], [8, 0.4]])


def test_res2dinv_electrodes_by_tape_under_a_horizontal_list(write):
    text = (
        "t\n5\n11\n0\nType of data\n1\n1\n2\n0\n4 0 0 15 0 5 0 10 0 2.0\n"
        "Topography in separate list\n1\n2\n-4 97\n16 112\n1\n0\n"
    )
    expected = [[4 * i, 100 + 3 * i] for i in range(4)]
    np.testing.assert_allclose(read_survey(write(text)).stations, expected, atol=1e-9)


def test_res2dinv_with_ip_windows_and_comments(samples):
    sample = samples["general"]
    header, rows = sample.text.split("12\n1\n0\n")
    rows = "".join(row + " 9 7 5" * (row[0] == "4") + "\n" for row in rows.splitlines())
    ip = "11\nChargeability\nmV/V\n3 0.01 0.02 0.04 0.08 1 1\n"
    sample.check(sample.read(f"{header}; counted again, 2nd day\n12\n1\n{ip}{rows}"))


@pytest.mark.parametrize("topography", ["0\n", "1\n2\n0,-3\n20,-4\n1\n"])
def test_res2dinv_under_water_is_refused(write, topography):
    text = f"bay\n5\n1\n2\n0\n0\n0 5 3.1\n5 5 3.2\n{topography}0\n1\n0.3\n-100,200\n0\n1\n0\n"
    with pytest.raises(InputError, match="a water layer"):
        read_survey(write(text))


def test_a_prosys_export_whose_spaces_also_stand_in_names_and_dates(samples):
    sample = samples["prosys2"]
    header, *rows = sample.text.replace(",", " ").splitlines()
    rows[3] = rows[3].replace("Dipole Dipole", "Mixed / non conventional")
    dated = [f"{row} 8/16/2011 9:12:33 AM 0.0\n" for row in rows]
    sample.check(sample.read("".join([f"{header} Date Cole Tau\n", *dated])))


def test_what_instruments_print_for_infinity(write):
    text = "A(x)\tB(x)\tM(x)\tN(x)\tR(O)\n0\tInf\t1\t2\t5\n1\tInf\t2\t3\t-1.#IND\n"
    survey = read_survey(write(text))
    assert survey.readings["b"].isna().all()
    assert survey.readings["dropped"].tolist() == ["", "no value"]
    with pytest.raises(InputError, match="a second table"):
        read_survey(write(f"{text}------\n{text}"))


def test_a_placeholder_is_remote_in_any_role(write):
    points = [(-99999, 0), *((x, 0) for x in range(5))]
    rows = "3\n# a b m n r\n2 1 3 4 1\n4 5 3 1 1\n3 6 4 5 1\n"
    survey = read_survey(write(unified(points, "x z", rows)))
    np.testing.assert_array_equal(places(survey), [[0, NAN, 1, 2], [2, 3, 1, NAN], [1, 4, 2, 3]])


def test_picks_whose_columns_have_no_names(write):
    rows = "2\n#s\\sg\\st\n1 2 0.002 0.0004\n1 3 0.004 0.0005\n"
    survey = read_survey(write(unified([(0, 5), (2, 5), (4, 6)], "x\\sy", rows)))
    np.testing.assert_allclose(survey.readings[["value", "error"]], [[2e-3, 4e-4], [4e-3, 5e-4]])
    assert survey.stations[2].tolist() == [4, 6]


def test_res2dinv_remote_electrodes(write):
    text = (
        "t\n1\n2\nRemote electrodes included\nC2 remote electrode X, Y and Z location\n-25,10,0\n"
        "P2 remote electrode X, Y and Z location\n60,0,0\nExact Geometric factor used\n"
        "2\n0\n0\n0 1 10\n1 1 10\n0\n"
    )
    survey = read_survey(write(text))
    assert survey.remotes == {"b": (-25, 0, 10), "n": (60, 0, 0)}
    np.testing.assert_allclose(apparent(survey), 10)


@pytest.mark.parametrize(
    ("far", "remotes"), [(9999999, {}), (-9999, {}), (-300, {"b": (-300, 0, 0)})]
)
def test_a_far_electrode_is_remote_and_a_wrongly_signed_rho_is_ignored(write, far, remotes):
    rows = "".join(f"{x},{far},{x + 1},{x + 2},-12.57,100,100\n" for x in range(4))
    survey = read_survey(write(f"Spa.1,Spa.2,Spa.3,Spa.4,Rho,Vp,In\n{rows}"))
    assert survey.readings["b"].isna().all()
    assert (len(survey.stations), survey.remotes) == (6, remotes)
    np.testing.assert_allclose(apparent(survey), 4 * np.pi, rtol=1e-3)


@pytest.mark.parametrize(
    ("names", "row"),
    [
        ("# a b m n R err", "1 4 2 3 2 0.05"),
        ("# C1 C2 P1 P2 U/mV I/mA err/%", "1 4 2 3 200 100 5"),
        ("# a b m n r rhoa k err/Ohm valid", "1 4 2 3 0 20 10 0.1 1"),
        ("", f"1 4 2 3 {4 * np.pi} 0.05 # no names"),
    ],
)
def test_resistance_is_derived_from_whatever_is_given(write, names, row):
    text = unified([(x, 0) for x in range(4)], "x z", f"1\n{names}\n{row}\n")
    np.testing.assert_allclose(read_survey(write(text)).readings[["value", "error"]], [[2, 0.1]])


def test_signed_data_are_fine_and_bad_rows_stay_with_their_reason(write):
    rows = ["1 2 3 4 -2 1", "2 1 3 4 2 1", "1 2 3 4 2 1", "1 2 3 4 0 1", "1 2 2 4 1 1"]
    rows += ["1 2 3 4 nan 1", "1 4 2 3 1 0", "0 1 2 3 -1 1"]
    text = unified([(x, 0) for x in range(4)], "x z", "8\n#a b m n r valid\n" + "\n".join(rows))
    survey = read_survey(write(text))
    assert survey.readings["dropped"].tolist() == [
        "",
        "",
        "negative apparent resistivity",
        "zero reading",
        "electrodes coincide, or the layout gives no voltage",
        "no value",
        "marked invalid in the file",
        "",
    ]
    write_unified(survey, path := write("", "copy.dat"))
    copy = read_survey(path)
    np.testing.assert_array_equal(copy.stations, survey.stations)
    pd.testing.assert_frame_equal(
        copy.take(copy.valid).readings, survey.take(survey.valid).readings
    )


@pytest.mark.parametrize(("order", "sign"), [("a b m n", "-"), ("b a m n", "")])
def test_a_file_whose_signs_are_all_wrong_or_absent_is_not_lost(samples, order, sign):
    text = samples["unified"].text.replace("a b m n", order)
    head, body = text.split(" r\n")
    rows = [f"{row.rpartition(' ')[0]} {sign}{row.split()[-1]}" for row in body.splitlines()[:-1]]
    survey = samples["unified"].read(f"{head} r\n" + "\n".join(rows) + "\n")
    assert survey.valid.all()
    assert (apparent(survey) > 0).all()
    assert "sign" in survey.notes[0]


def test_picks_in_milliseconds_and_at_zero_offset(write):
    text = unified([(0, 0), (5, 0), (10, 0)], "x y", "3\n#g s t\n1 1 0\n2 1 10\n3 1 20\n")
    survey = read_survey(write(text))
    assert survey.readings["value"].tolist() == [0, 0.01, 0.02]
    assert survey.readings["dropped"].tolist() == ["zero offset", "", ""]


def test_feet_become_metres(samples):
    survey = samples["supersting"].read(samples["supersting"].text.replace(": meter", ": feet"))
    np.testing.assert_allclose(places(survey), 0.3048 * samples["supersting"].places)


@pytest.mark.parametrize(
    ("last", "source"), [("{0}", "file"), ("{1}", "assumed"), ("-3", "assumed")]
)
def test_a_protocols_seventh_column_is_an_error_only_if_it_acts_like_one(samples, last, source):
    count, *rows = samples["protocol"].text.splitlines()
    rows = [f"{row} {last.format(0.04 * float(row.split()[-1]), 100)}\n" for row in rows]
    assert samples["protocol"].read(f"{count}\n{''.join(rows)}").error_model.source == source


HILL = np.array([0, 0.4, 1, 0.9, 0.5, 0.6])
ALONG = 2.0 * np.arange(6)


@pytest.mark.parametrize(
    ("header", "columns", "relief"),
    [
        ("x y", (ALONG, HILL), 1),
        ("x z for each electrode", (ALONG, HILL), 1),
        ("x y z", (ALONG, HILL, 0 * HILL), 1),
        ("x y z", (0 * HILL, ALONG, HILL), 1),
        ("x y z", (0.8 * ALONG, 0.6 * ALONG, 0 * HILL), 0),
        ("x y z", (400_000 - 0.6 * ALONG, 5_600_000 + 0.8 * ALONG, HILL), 1),
        ("x y", (400_000 + 0.8 * ALONG, 5_600_000 + 0.6 * ALONG), 0),
    ],
)
def test_a_straight_line_is_a_line_in_any_coordinates(write, header, columns, relief):
    survey = read_survey(write(unified(np.transpose(columns), header)))
    np.testing.assert_allclose(survey.stations, np.transpose([ALONG, relief * HILL]), atol=1e-6)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (unified([(x, y, 0) for y in (0, 1) for x in range(3)]), "3D"),
        (unified([(0, 0, 1), (1, 0, 1), (2, 0, 1), (2, 1, 1), (2, 2, 1), (2, 3, 1)]), "3D"),
        (unified([(x, -z) for x in (0, 5) for z in (1, 2, 3)], "x z"), "borehole"),
        (unified([(0, -z) for z in range(6)], "x z"), "borehole"),
        (unified([(x, -3) for x in range(6)], "x z") + "2\n0 0\n5 0\n", "buried"),
        (
            unified(
                [(2, -9), *((x, 0) for x in range(5))],
                "x z",
                "3\n#s g t\n1 2 .01\n1 4 .01\n1 6 .01",
            ),
            "borehole",
        ),
        ("holes\n1\n13\n0\nType of measurement\n0\n", "borehole"),
        ("1\n1 1 1 1 2 2 1 2 2 0.5\n", "3D"),
        ("12\n1 1 2 3 4 0.5\n", "promises 12 readings, found 1"),
        ("1\n1 1 2 3 4 0.5\n", "no positions.*--electrodes"),
        ("name,age\nAda,36\n", "not a survey in a known format"),
    ],
)
def test_what_is_no_surface_line_is_refused_by_name(write, text, message):
    with pytest.raises(InputError, match=message):
        read_survey(write(text))
