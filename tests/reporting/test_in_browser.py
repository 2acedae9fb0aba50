"""The reports as a reader gets them: opened from a file, in Chromium."""

import base64
import re
import shutil
from dataclasses import replace
from itertools import cycle
from xml.etree import ElementTree

import pytest

import backsolve
from backsolve.reporting import write_fit_report

# Per picture, the share of its pixels that are inked.
INK = """images => images.map(image => {
  const canvas = new OffscreenCanvas(300, 150).getContext("2d");
  canvas.drawImage(image, 0, 0, 300, 150);
  const pixels = canvas.getImageData(0, 0, 300, 150).data;
  return pixels.filter((red, i) => i % 4 == 0 && red < 235 && pixels[i + 3]).length / 45000;
})"""
OVERFLOW = "document.documentElement.scrollWidth - document.documentElement.clientWidth"


@pytest.fixture
def open_report(browser):
    """The test fails on any script error, dialog, console complaint or request for anything."""
    page, trouble = browser.new_page(offline=True), []
    page.set_default_timeout(300_000)
    page.on("pageerror", trouble.append)
    page.on("console", lambda message: trouble.append(message.text))
    page.on("dialog", lambda dialog: (trouble.append(dialog.message), dialog.dismiss()))
    page.on("request", lambda r: r.is_navigation_request() or trouble.append(r.url))

    def open_in(folder):
        page.goto((folder / "report.html").as_uri())
        return page

    yield open_in
    page.close()
    assert not trouble


def column(page, place):
    """The leading text of each cell, counting columns from 1."""
    cells = f"Array.from(table.tBodies[0].rows, row => row.cells[{place - 1}])"
    read = f"table => {cells}.map(cell => cell.firstChild?.textContent.trim() ?? '')"
    return page.evaluate(f"({read})(document.querySelector('table.sortable'))")


def words_in(page, title):
    """The text of the figure with this title."""
    address = page.get_by_alt_text(title).get_attribute("src")
    drawing = ElementTree.fromstring(base64.b64decode(address.partition(",")[2]))
    assert not drawing.findall(".//{*}script")
    return [text.text for text in drawing.findall(".//{*}text")]


@pytest.mark.parametrize(
    ("job", "figures"), [("cohort", 4), ("curves", 3), ("resistivity", 7), ("refraction", 6)]
)
def test_every_figure_is_drawn_from_the_one_file(job, figures, request, open_report, tmp_path):
    shutil.copy(request.getfixturevalue(job).folder / "report.html", tmp_path)
    page = open_report(tmp_path)
    ink = page.locator("figure img").evaluate_all(INK)
    assert len(ink) == figures
    assert all(0.005 < share < 0.9 for share in ink), ink
    assert not re.search(r"\b(nan|inf|None)\b|\{\{", page.inner_text("main"))


@pytest.mark.parametrize("job", ["cohort", "resistivity"])
def test_it_fits_a_phone_and_a_printed_page(job, request, open_report):
    page = open_report(request.getfixturevalue(job).folder)
    page.set_viewport_size({"width": 380, "height": 700})
    assert page.evaluate(OVERFLOW) == 0
    page.emulate_media(media="print")
    page.set_viewport_size({"width": 688, "height": 1000})  # A4 within its margins
    assert page.evaluate(OVERFLOW) == 0
    assert 2 <= len(re.findall(rb"/Type /Page\b", page.pdf(format="A4"))) <= 6


def test_a_fit_opens_with_its_verdict_and_owns_up_to_what_went_wrong(cohort, open_report):
    page = open_report(cohort.folder)
    assert "reproduces 6 of 8 usable cases" in page.inner_text("header + .caution .headline")
    text = page.inner_text("main")
    assert "In 1 case no run of the model succeeded" in text
    assert "RuntimeError: <b>the pump</b> jammed" in text
    assert "In 1 of 7 fitted cases, the measurements leave at least one parameter open" in text


def test_a_section_opens_with_its_verdict_and_lists_what_was_left_out(line, open_report):
    page = open_report(line.folder)
    assert "The section explains the readings" in page.inner_text("header + .verdict .headline")
    rows = [row.split("\t") for row in page.locator("tr").all_inner_texts()]
    assert ["<i>a bad contact</i>", "1", "3"] in rows
    assert ["rejected as wild", "1", "21"] in rows


def test_a_stalled_section_says_so_and_names_the_geophone_to_blame(open_report, tmp_path):
    earth = backsolve.Earth([backsolve.Layer(500, 3), backsolve.Layer(2000)])
    survey = backsolve.simulate(earth, array="refraction", stations=12, shots=range(0, 24, 2))
    readings = survey.readings
    faulty = (readings["geophone"] == 5).to_numpy(dtype=bool)
    readings.loc[faulty, "value"] *= 1.5 - readings.loc[faulty, "shot"].to_numpy(dtype=int) % 2
    readings["error"] /= 5
    assert backsolve.invert(survey, method="local", out=tmp_path).status == "stalled"
    page = open_report(tmp_path)
    assert "does not explain" in page.inner_text(".caution .headline")
    assert page.locator(".pair td").first.inner_text() == "6"


@pytest.mark.parametrize("job", ["cohort", "refraction"])
def test_the_record_holds_seed_versions_and_hash(job, request, open_report):
    page = open_report(request.getfixturevalue(job).folder)
    names, values = (page.locator(tag).all_text_contents() for tag in ("dt", "dd"))
    record = dict(zip(names, values, strict=True))
    assert record["seed"] == "0"
    assert record["method"] in ("planner", "local")
    assert f"backsolve {backsolve.__version__}, python" in record["versions"]
    assert re.fullmatch("[0-9a-f]{64}", record["input sha256"])


def test_the_table_sorts_by_number_and_by_name(cohort, open_report):
    page = open_report(cohort.folder)
    volume = page.locator("#cases th", has_text="volume")
    for descending in (False, True):
        volume.click()
        *numbers, failed, incomplete = column(page, 6)
        assert numbers == sorted(numbers, key=float, reverse=descending)
        assert numbers != sorted(numbers, reverse=descending), "this order would prove nothing"
        assert failed == incomplete == ""
    assert column(page, 1)[0] == "p10"
    page.locator("#cases th").first.press("Enter")
    assert column(page, 1).index("p9") + 1 == column(page, 1).index("p10")


def test_names_stay_text_in_the_page_and_its_figures(cohort, curves, hostile, open_report):
    page = open_report(cohort.folder)
    assert column(page, 1)[:3] == hostile
    assert page.locator("script").count() == 1
    assert set(hostile) <= set(words_in(page, "Fitted values"))
    words = words_in(open_report(curves.folder), "Curves of $level^$")
    assert {"$level^$", *(f"{name}: met" for name in hostile)} <= set(words)


def repeated(fits, count):
    """A cohort of `count` cases with long names."""
    cases = [
        replace(fit, case=replace(fit.case, name=f"{'hospital & ward ' * 4}{number}"))
        for number, fit in zip(range(count), cycle(fits.cases))
    ]
    return replace(fits, cases=cases, cohort=replace(fits.cohort, cases=[f.case for f in cases]))


def test_ten_thousand_cases_take_under_ten_megabytes_and_sort(open_report, tmp_path):
    names = [f"parameter_{number}" for number in range(12)]
    problem = backsolve.Problem(
        lambda params, case: {f"out_{name}": value for name, value in params.items()},
        dict.fromkeys(names, backsolve.Parameter(0, 1)),
        {f"out_{name}": 0.01 for name in names},
    )
    few = backsolve.fit(problem, [dict.fromkeys(problem.tolerances, v) for v in (0.3, 0.7, 1.5)])
    write_fit_report(repeated(few, 10_000), tmp_path)
    assert (tmp_path / "report.html").stat().st_size < 10e6
    page = open_report(tmp_path)
    page.evaluate("document.getElementById('cases').rows[0].cells[1].click()")
    assert column(page, 2) == ["closest"] * 3333 + ["met"] * 6667
    rows = "[...document.getElementById('cases').tBodies[0].rows]"
    assert page.evaluate(f"{rows}.filter(row => row.checkVisibility()).length") == 200


def test_a_long_table_is_shown_whole_on_request(cohort, open_report, tmp_path):
    write_fit_report(repeated(cohort.fits, 250), tmp_path)
    page = open_report(tmp_path)
    last = page.locator("#cases tr").last
    assert not last.is_visible()
    page.get_by_label("Show and print all 250 rows").check()
    assert last.is_visible()


def test_a_batch_leads_to_the_report_of_each_line(refraction, open_report, tmp_path):
    files = [tmp_path / "north #1.sgt", tmp_path / "empty.sgt"]
    shutil.copy(refraction.folder / "cleaned.sgt", files[0])
    files[1].write_text("nothing was measured")
    backsolve.invert_lines(files, method="local", out=tmp_path / "out")
    page = open_report(tmp_path / "out")
    assert "1 of 2 lines" in page.inner_text(".headline")
    assert column(page, 2) == ["fitted", "failed"]
    page.get_by_role("link").click()
    page.wait_for_url("**/north*/report.html")
    assert page.inner_text("h1") == "north #1"
