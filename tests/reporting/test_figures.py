"""The functions of `backsolve.plot`, and what results show in a notebook."""

import gc
import io
import re
from dataclasses import replace

import matplotlib
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from matplotlib import pyplot
from matplotlib.figure import Figure
from numpy.testing import assert_allclose

import backsolve
from backsolve import InputError, plot
from backsolve.reporting import write_fit_report
from backsolve.reporting.style import literal, round_factors
from backsolve.reporting.wording import number

OF_A_SECTION = {
    "section": "refraction",
    "uncertainty": "resistivity",
    "rays": "refraction",
    "pseudosection": "resistivity",
    "travel_times": "refraction",
    "residual_map": "resistivity",
    "predicted": "resistivity",
    "residuals": "refraction",
    "error_model": "resistivity",
    "search_history": "resistivity",
}


def points(ax):
    """Of all the markers."""
    return np.concatenate([line.get_xydata() for line in ax.lines if line.get_marker() != "None"])


@pytest.mark.parametrize("name", OF_A_SECTION)
def test_a_figure_draws_on_the_axes_given_with_a_unit_on_each(name, request, ax):
    section = request.getfixturevalue(OF_A_SECTION[name]).section
    assert getattr(plot, name)(section, ax=ax) is ax
    assert ax.has_data()
    for label in (ax.get_xlabel(), ax.get_ylabel(), *(bar.get_ylabel() for bar in ax.child_axes)):
        assert re.search(r"\w \(.+\)$", label)


def test_without_axes_a_figure_makes_its_own(resistivity):
    pyplot.switch_backend("agg")
    ax = plot.section(resistivity.section)
    ax.figure.canvas.draw()
    assert ax.figure.bbox.contains(*ax.child_axes[0].get_tightbbox().max), "the colour bar is cut"
    pyplot.close(ax.figure)


def test_the_section_is_at_true_scale_with_its_stations(resistivity, ax):
    plot.section(resistivity.section, ax=ax)
    assert ax.get_aspect() == 1
    assert_allclose(points(ax), resistivity.section.survey.stations)


def test_resistive_bedrock_is_in_the_picture_though_barely_seen(ax):
    earth = backsolve.Earth([backsolve.Layer(40, 3), backsolve.Layer(400)])
    survey = backsolve.simulate(earth, array="wenner", stations=14)
    plot.section(backsolve.invert(survey, method="local"), ax=ax)
    assert ax.get_ylim()[0] < -4.5
    assert float(ax.child_axes[0].get_yticklabels()[-1].get_text()) >= 100


def test_the_q_table_shows_each_value(resistivity, ax):
    history = resistivity.section.history
    plot.q_table(resistivity.section, ax=ax)
    assert_allclose(ax.images[0].get_array().T, history.q_values)
    assert ax.get_yticklabels()[0].get_text() == history.actions[0]


def test_travel_times_are_the_picks_in_milliseconds(refraction, ax):
    survey = refraction.section.survey
    times = points(plot.travel_times(survey, ax=ax))[:, 1]
    assert_allclose(np.sort(times), 1000 * np.sort(survey.readings["value"][survey.valid]))


def test_the_learning_curve_has_the_runs_of_each_case(cohort, ax):
    drawn = dict(points(plot.learning_curve(cohort.fits, ax=ax)))
    assert drawn == {row + 1: runs for row, runs in enumerate(cohort.fits.table["runs"]) if runs}


def test_fitted_values_outside_the_tolerance_stand_out(cohort, ax):
    plot.fitted(cohort.fits, "half_life", ax=ax)
    (outside,) = (line for line in ax.lines if line.get_marker() == "s")
    fitted = cohort.fits.table.set_index("case").loc["at odds", "half_life_fit"]
    assert_allclose(outside.get_xydata(), [[0.35, fitted]])


def test_a_parameter_is_drawn_for_each_fitted_case_in_its_unit(cohort, ax):
    plot.parameter(cohort.fits, "rate", ax=ax)
    assert (ax.get_xlabel(), ax.get_xscale()) == ("rate (1/h)", "log")
    assert_allclose(np.sort(points(ax)[:, 0]), np.sort(cohort.fits.table["rate"].dropna()))


def test_a_curve_is_drawn_against_its_times(curves, ax):
    plot.curve(curves.fits, "$x^$", ax=ax).figure.savefig(io.BytesIO(), format="png")
    hours = np.arange(6)
    assert_allclose(points(ax).T, [hours, np.exp(-hours) + 0.01 * np.cos(3 * hours)])


@pytest.mark.parametrize(
    ("name", "label"), [("circulation", "pressure (mmHg)"), ("electrophysiology", "mV")]
)
def test_the_heart_models_illustrate_themselves(name, label, ax):
    fits = backsolve.fit(name, backsolve.models.synthetic_cases(name, 1), budget=3)
    assert label in plot.illustration(fits, "1", ax=ax).get_ylabel()
    assert len(ax.lines) >= 2


def test_a_broken_illustration_does_not_break_the_report(cohort, tmp_path):
    problem = replace(cohort.fits.problem, illustrate=lambda ax, params, case: 1 / 0)
    with matplotlib.rc_context({"font.size": 30}):
        write_fit_report(replace(cohort.fits, problem=problem), tmp_path)
        assert matplotlib.rcParams["font.size"] == 30
    assert gc.isenabled()
    assert "raised ZeroDivisionError" in (tmp_path / "report.html").read_text(encoding="utf-8")


def test_a_report_is_written_when_no_case_could_be_fitted(cohort, tmp_path):
    cases = cohort.fits.cases[-2:]
    nothing = replace(cohort.fits.cohort, cases=[fit.case for fit in cases])
    write_fit_report(replace(cohort.fits, cases=cases, cohort=nothing), tmp_path)
    assert "No case could be fitted" in (tmp_path / "report.html").read_text(encoding="utf-8")


def test_mistakes_are_told_with_their_remedy(cohort, resistivity, refraction, ax):
    mistakes = {
        "Choose from rate and volume": lambda: plot.parameter(cohort.fits, "speed", ax=ax),
        "Choose from peak, auc": lambda: plot.fitted(cohort.fits, "trough", ax=ax),
        'fitted case "empty"': lambda: plot.illustration(cohort.fits, "empty", ax=ax),
        "Draw its pseudosection": lambda: plot.rays(resistivity.section, ax=ax),
        "Use plot.travel_times": lambda: plot.pseudosection(refraction.section, ax=ax),
        'method="search"': lambda: plot.q_table(refraction.section, ax=ax),
        "lower first": lambda: plot.section(refraction.section, ax=ax, limits=(9, 1)),
        "left end first": lambda: plot.section(refraction.section, ax=ax, between=(90, 99)),
    }
    for remedy, mistake in mistakes.items():
        with pytest.raises(InputError, match=remedy):
            mistake()


def test_results_show_themselves_in_a_notebook(cohort, line):
    shown = cohort.fits._repr_html_()
    assert "6 of 8 usable cases" in shown
    assert "&lt;script&gt;alert(1)" in shown
    assert "<script" not in shown
    assert "The section explains the readings" in line.section._repr_html_()
    for result in (cohort.fits, line.section, line.section.survey):
        assert result._repr_html_().count("data:image/svg+xml") == 1


@given(st.text("$\\^_{x%\n\x00", max_size=8))
def test_no_name_is_read_as_mathematics(name):
    figure = Figure()
    figure.text(0, 0, literal(name))
    with matplotlib.rc_context({"svg.fonttype": "none"}):
        figure.savefig(file := io.StringIO(), format="svg")
    assert "<tspan" not in file.getvalue()
    assert file.getvalue().count("$") == name.count("$")


@given(st.floats(-1e300, 1e300, allow_subnormal=False))
def test_a_number_reads_back_to_three_digits(value):
    assert float(number(value)) == pytest.approx(value, rel=0.0051, abs=0)


@given(st.floats(1e-12, 1e12), st.floats(1.001, 1e20))
def test_a_logarithmic_axis_always_has_a_few_ticks(low, factor):
    ticks = round_factors(low, low * factor, 5)
    assert 2 <= len(ticks) <= 6
    assert low * 0.999 <= ticks.min() < ticks.max() <= low * factor * 1.001
