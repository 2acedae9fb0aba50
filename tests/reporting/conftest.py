"""Small jobs, each run once, with what they wrote."""

import shutil
from types import SimpleNamespace

import numpy as np
import pytest
from matplotlib.figure import Figure

import backsolve
from backsolve import Earth, Layer, Parameter

HOSTILE = ["<script>alert(1)</script>", "=1+1", "$x^$"]
SLOPE = [(0, 100), (30, 104)]


def drug(params, case):
    if case["case"] == "broken":
        raise RuntimeError("<b>the pump</b> jammed")
    peak = 100 / params["volume"]
    return {"peak": peak, "auc": peak / params["rate"], "half_life": 0.7 / params["rate"]}


def draw_decay(ax, params, case):
    hours = np.linspace(0, 5, 20)
    ax.plot(hours, np.exp(-params["rate"] * hours), label="share left")
    ax.legend()


@pytest.fixture(scope="session")
def hostile():
    return HOSTILE


@pytest.fixture(scope="session")
def cohort(tmp_path_factory):
    """Cases that are met, closest, failed and incomplete, some with awkward names."""
    problem = backsolve.Problem(
        drug,
        {"rate": Parameter(0.2, 5, log=True, unit="1/h"), "volume": Parameter(10, 150, unit="L")},
        {"peak": "2%", "auc": "2%", "half_life": "2%"},
        illustrate=draw_decay,
    )
    truths = dict(zip([*HOSTILE, "p10", "p9"], (100, 12, 25, 140, 50), strict=True))
    cases = [{"case": n} | drug({"rate": 1.0, "volume": v}, {"case": n}) for n, v in truths.items()]
    cases += [
        {"case": "at odds", "peak": 2, "auc": 2, "half_life": 0.35},
        {"case": "peak only", "peak": 3},
        {"case": "broken", "peak": 2},
        {"case": "empty"},
    ]
    folder = tmp_path_factory.mktemp("cohort")
    return SimpleNamespace(fits=backsolve.fit(problem, cases, out=folder), folder=folder)


@pytest.fixture(scope="session")
def curves(tmp_path_factory):
    hours = np.arange(6.0)
    problem = backsolve.Problem(
        lambda params, case: {"$level^$": np.exp(-params["rate"] * case["hour"])},
        {"rate": Parameter(0.1, 2)},
        {"$level^$": 0.05},
        time="hour",
    )
    cases = [
        {"case": name, "hour": hours, "$level^$": np.exp(-rate * hours) + 0.01 * np.cos(3 * hours)}
        for name, rate in zip(HOSTILE, (0.3, 0.6, 1.0), strict=True)
    ]
    folder = tmp_path_factory.mktemp("curves")
    return SimpleNamespace(fits=backsolve.fit(problem, cases, out=folder), folder=folder)


def inverted(survey, folder, **options):
    survey.readings.loc[2, "dropped"] = "<i>a bad contact</i>"
    survey.readings.loc[20, "value"] *= 3
    return SimpleNamespace(section=backsolve.invert(survey, out=folder, **options), folder=folder)


@pytest.fixture(scope="session")
def resistivity(tmp_path_factory):
    """A search on a slope, with one reading dropped and one wild."""
    earth = Earth([Layer(200, 3), Layer(20)], topography=SLOPE)
    survey = backsolve.simulate(earth, stations=16, spacing=2)
    return inverted(survey, tmp_path_factory.mktemp("resistivity"), budget=30)


@pytest.fixture(scope="session")
def refraction(tmp_path_factory):
    earth = Earth([Layer(600, gradient=200)], topography=SLOPE)
    survey = backsolve.simulate(earth, array="refraction", stations=16, spacing=2)
    return inverted(survey, tmp_path_factory.mktemp("refraction"), method="local", depth_to=1200)


@pytest.fixture(params=["resistivity", "refraction"])
def line(request):
    return request.getfixturevalue(request.param)


@pytest.fixture
def ax():
    return Figure().add_subplot()


@pytest.fixture(scope="module")
def browser():
    playwright = pytest.importorskip("playwright.sync_api")
    path = next(filter(None, map(shutil.which, ["chromium", "chromium-browser"])), None)
    if path is None:
        pytest.skip("no chromium on PATH; install it to test the reports in a browser")
    with playwright.sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=path, args=["--disable-gpu"])
