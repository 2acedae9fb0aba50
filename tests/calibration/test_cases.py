import datetime
import pickle
from dataclasses import replace

import numpy as np
import openpyxl
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from backsolve import InputError, Parameter, Problem, fit, limits
from backsolve.calibration.cases import read_cohort

RATE = {"rate": Parameter(0.1, 10)}
DRUG = Problem(min, RATE, {"peak_mg_L": 0.1, "area": "5%"}, context=["weight"])
CURVE = Problem(min, RATE, {"flow": 0.1}, context=["size"], time="day", series=["rain"])
CLEAN = (
    "case,weight,peak_mg_L,area,site\n007,70.5,1.25,30,Köln\n008,81,,42.5,Zürich\n009,,2.5,,Malmö\n"
)
EXPECTED = [
    ("007", {"peak_mg_L": 1.25, "area": 30}, "Köln", ""),
    ("008", {"area": 42.5}, "Zürich", ""),
    ("009", {"peak_mg_L": 2.5}, "Malmö", "no value for weight"),
]


@pytest.fixture(scope="module")
def read(tmp_path_factory):
    path = tmp_path_factory.mktemp("cases") / "cases.csv"

    def read(content, problem=DRUG):
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return read_cohort(problem, path)

    return read


def digest(cohort):
    return [
        (c.name, {n: t.measured.item() for n, t in c.targets.items()}, c.inputs["site"], c.lacking)
        for c in cohort.cases
    ]


@given(
    separator=st.sampled_from([",", ";", "\t", "|", " , "]),
    decimal=st.sampled_from(".,"),
    missing=st.sampled_from(["", "NA", "n/a", "NaN", "-", "#N/A", "null", "?"]),
    title=st.sampled_from(
        ["", "Trial 4, area and weight of each case\n\n", "sep=;\n", '# 5" log\n']
    ),
    headers=st.sampled_from([str, str.upper, lambda name: f" {name.replace('_', ' ')} "]),
    line_end=st.sampled_from(["\n", "\r\n", "\r", "\n\n", "{0}{0}\n{0}{0}\n"]),
    encoding=st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]),
)
def test_the_way_a_table_is_saved_does_not_matter(
    read, separator, decimal, missing, title, headers, line_end, encoding
):
    header, *rows = (line.split(",") for line in CLEAN.splitlines())
    rows = [
        [f'"{cell.replace(".", decimal)}"' if cell else missing for cell in row] for row in rows
    ]
    lines = [
        separator.join(row) + line_end.format(separator) for row in (map(headers, header), *rows)
    ]
    cohort = read((title + "".join(lines)).encode(encoding))
    assert digest(cohort) == EXPECTED
    assert (cohort.target_columns, cohort.context_columns) == (["peak_mg_L", "area"], ["weight"])


def test_a_windows_code_page(read):
    assert digest(read(CLEAN.encode("cp1252"))) == EXPECTED


def test_a_workbook_a_frame_and_dicts_agree_with_the_file(tmp_path, read):
    (tmp_path / "clean.csv").write_text(CLEAN, encoding="utf-8")
    frame = pd.read_csv(tmp_path / "clean.csv", dtype={"case": str})
    book = openpyxl.Workbook()
    book.active.append(["Read me first"])
    sheet = book.create_sheet("patients")
    for row in (["Trial 4"], [], list(frame), *frame.replace(np.nan, None).to_numpy().tolist()):
        sheet.append([None, *row])
    book.save(tmp_path / "cases.xlsx")
    dicts = [{k: v for k, v in row.items() if v == v} for row in frame.to_dict("records")]
    for source in (tmp_path / "cases.xlsx", frame, frame.set_index("case").convert_dtypes(), dicts):
        assert digest(read_cohort(DRUG, source)) == EXPECTED


def test_other_columns_reach_the_model_typed_and_targets_do_not(read):
    (case,) = read("weight,area,Beats,Mesh,fasted,bed\n70,3,12,a b.vtk,FALSE,007\n").cases
    inputs = pickle.loads(pickle.dumps(case.inputs)).copy()
    assert inputs == {"weight": 70, "Beats": 12, "Mesh": "a b.vtk", "fasted": False, "bed": "007"}
    assert (case.name, type(inputs["beats"]), inputs.get("mesh")) == ("1", int, "a b.vtk")


def test_a_model_finds_its_column_in_any_letter_case():
    problem = Problem(lambda p, case: {"y": p["rate"] * case.get("dose", 1)}, RATE, {"y": 0.01})
    assert fit(problem, [{"DOSE": 4, "Y": 8}]).table["rate"][0] == pytest.approx(2, abs=0.01)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("weight,height\n70,2\n", "no target column among 'weight', 'height'"),
        ("weight,area\n", "no rows"),
        ("wieght,area\n70,2\n", 'no column "weight".*Is it "wieght"'),
        ("weight,area\n70,2\n71,<0.5\n", "line 3, column \"area\": '<0.5' is not a number"),
        ("weight,area\n70,-999\n", "mark for a missing value"),
        ("weight,area\n70,0\n", 'line 2, column "area": a tolerance of 5% is nothing at 0'),
        ("weight,area\n70,5,2,5\n", "4 cells under 2 headers. Are there decimal commas"),
        ("weight,area,site\n70,25,a\n71,2", "line 3.*cut short"),
        ('weight,area,site\n70,2,"open\n71,3,b\n', "line 2: check the quotes"),
        ("case,weight,area\na,70,2\nTotal,70,2\n", 'line 3: "Total" sums the other rows'),
        ("weight,area,Area\n70,2,3\n", '"area" and "Area" are both'),
        ("case,weight,area\na,70,2\na,71,3\n", "line 3.*'a' also names line 2"),
        ("weight,area,peak\n70,2,3\n", '"peak" nearly matches the target "peak_mg_L"'),
        ("weight,area,peak (ug/L)\n70,2,3\n", "nearly matches"),
        ("weight,aera,peak_mg_L\n70,2,3\n", '"aera" nearly matches the target "area"'),
    ],
)
def test_faults_are_named(read, text, message):
    with pytest.raises(InputError, match=message):
        read(text)


def test_a_header_that_may_be_a_target_is_never_ignored_in_silence(read):
    with pytest.warns(UserWarning, match='"total_area" is not used as a target'):
        cohort = read("weight,total_area,peak_mg_L\n70,2,3\n")
    assert cohort.other_columns == ["total_area"]


def test_headers_can_be_mapped_and_noise_can_be_a_column(read):
    problem = replace(DRUG, columns={"AUC": "area", "Wt": "weight"}, noise={"area": "sd"}, id="who")
    (case,) = read("who,WT,auc,sd\nAda,70,20,0.4\n", problem).cases
    target = case.targets["area"]
    assert (case.name, *case.context, *target.tolerance, *target.noise) == ("Ada", 70, 1, 0.4)
    with pytest.raises(InputError, match="needs a positive error bar"):
        read("who,WT,auc,sd\nAda,70,20,\n", problem)


LONG = "case,day,rain,flow,size,wind\nb,3,0,2.5,9,1\nb,1,4,,9,2\na,1,1,0.5,7,3\nb,2,2,3.5,,4\n"


def test_a_long_table_gives_curves_in_order_of_time_with_their_warm_up(read):
    first, second = read(LONG, CURVE).cases
    assert (first.name, second.name, *first.context) == ("b", "a", 9)
    arrays = [first.inputs[name].tolist() for name in ("day", "rain", "wind")]
    assert arrays == [[1, 2, 3], [4, 2, 0], [2, 4, 1]]
    flow = first.targets["flow"]
    assert (flow.observed.tolist(), flow.measured.tolist()) == ([False, True, True], [3.5, 2.5])
    assert flow.estimate_noise
    assert second.targets["flow"].is_curve


def test_one_name_typed_in_two_ways_never_splits_a_curve_in_silence(read):
    text = "case,day,rain,flow,size\nnorth,1,0,1,5\nnorth,2,0,2,5\nNorth,{},0,3,5\n"
    with pytest.raises(InputError, match=r"line 4.*'North' may be the same case as 'north'"):
        read(text.format(3), CURVE)
    assert len(read(text.format(1), CURVE).cases) == 2


def test_dashes_under_the_header_are_no_case(read):
    assert digest(read(CLEAN.replace("\n", "\n,-,-\n", 1))) == digest(read(CLEAN))


def test_curves_as_arrays_equal_the_long_table(read):
    row = {"case": "b", "day": [1, 2, 3], "rain": (4, 2, 0), "flow": [None, 3.5, 2.5], "size": 9}
    long = read(LONG, CURVE).cases[0]
    for source in ([row], pd.DataFrame([row])):
        (case,) = read_cohort(CURVE, source).cases
        np.testing.assert_array_equal(case.inputs["rain"], long.inputs["rain"])
        np.testing.assert_array_equal(case.targets["flow"].observed, long.targets["flow"].observed)


def test_time_may_be_dates(read):
    days = pd.to_datetime(["2024-01-31", "2024-02-01"])
    frame = pd.DataFrame({"day": days, "rain": 1, "flow": [1, 2], "size": 3})
    cohorts = [
        read("day,rain,flow,size\n31.01.2024,1,1,3\n01.02.2024,1,2,3\n", CURVE),
        read_cohort(CURVE, frame),
        read_cohort(
            CURVE, frame.assign(day=[datetime.date(2024, 1, 31), datetime.date(2024, 2, 1)])
        ),
    ]
    for cohort in cohorts:
        np.testing.assert_array_equal(cohort.cases[0].inputs["day"], days.to_numpy())


def test_a_number_beside_a_curve_stays_a_number(read):
    problem = replace(CURVE, tolerances={"flow": 0.1, "total": 1})
    (case,) = read("day,rain,flow,size,total\n1,1,1,3,40\n2,1,2,3,\n", problem).cases
    assert [target.is_curve for target in case.targets.values()] == [True, False]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (LONG.replace("3.5,,", "3.5,8,"), 'column "size".*elsewhere in the same case'),
        (LONG.replace("b,1,", "b,,"), 'line 3, column "day": expected a number or a date'),
        ("gauge,day,rain,flow,size\nx,1,0,1,2\nx,2,0,1,2\ny,1,0,1,2\ny,2,0,1,2\n", 'id="gauge"'),
    ],
)
def test_faults_of_long_tables_are_named(read, text, message):
    with pytest.raises(InputError, match=message):
        read(text, CURVE)


@given(data=st.data())
def test_a_damaged_table_never_crashes(read, data):
    text, problem = data.draw(st.sampled_from([(CLEAN, DRUG), (LONG, CURVE)]))
    start = data.draw(st.integers(0, len(text)))
    junk = data.draw(st.text(',;"\n\t 0.-e#\0²', max_size=3))
    try:
        cohort = read(text[:start] + junk + text[start + data.draw(st.integers(0, 40)) :], problem)
    except InputError as error:
        assert "cases.csv" in str(error)
    else:
        assert all(np.isfinite(t.measured).all() for c in cohort.cases for t in c.targets.values())


def test_limits():
    with pytest.raises(InputError, match="100,001 cases, but the limit"):
        read_cohort(DRUG, pd.DataFrame({"weight": 1, "area": np.ones(limits.CASES.most + 1)}))
    with pytest.raises(InputError, match="free parameters, but the limit"):
        Problem(
            min, {f"p{i}": Parameter(0, 1) for i in range(limits.PARAMETERS.most + 1)}, {"y": 1}
        )
    with pytest.raises(InputError, match="outputs, but the limit"):
        Problem(min, RATE, {f"y{i}": 1 for i in range(limits.OUTPUTS.most + 1)})
