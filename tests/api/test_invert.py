import hashlib
import json
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import backsolve
from backsolve import Earth, InputError, Layer, invert, invert_lines, read_survey, simulate
from backsolve.api import batch, image
from backsolve.running.files import write_json


@pytest.fixture(scope="module")
def lines(tmp_path_factory):
    """Three Wenner lines, each over a uniform earth of the resistivity in its name."""
    folder = tmp_path_factory.mktemp("lines")
    for value in (30, 100, 300):
        out = folder / f"line{value}.dat"
        simulate(Earth([Layer(value)]), array="wenner", stations=12, noise=0, out=out)
    return sorted(folder.iterdir(), key=lambda path: int(path.stem[4:]))


@pytest.fixture
def no_figures(monkeypatch):
    """Drawing takes longer than these inversions."""

    def write_section(section, folder, summary):
        section.table.to_csv(f"{folder}/model.csv")
        write_json(Path(folder, "summary.json"), summary)

    for module in (batch, image):
        monkeypatch.setattr(module, "write_section", write_section)


def summary_in(folder):
    return json.loads((folder / "summary.json").read_text())


def test_the_summary_holds_enough_to_get_the_same_section_again(lines, tmp_path):
    survey = read_survey(lines[1], error="4%", spacing=3)
    options = {"start": 80, "limits": (20, 500), "depth_to": 120, "budget": 30}
    first = invert(survey, out=tmp_path, rng=np.random.default_rng(5), **options)
    summary = summary_in(tmp_path)
    assert summary["input"]["sha256"] == hashlib.sha256(lines[1].read_bytes()).hexdigest()
    assert summary["versions"]["backsolve"] == backsolve.__version__
    for name in ("report.html", "model.csv", "model.vtk", "model.grd", "depth_to.csv"):
        assert (tmp_path / name).stat().st_size

    settings = summary["settings"]
    again = invert(
        read_survey(lines[1], error=settings["error"], spacing=settings["spacing"]),
        rng=summary["seed"],
        **{name: settings[name] for name in ("method", *options)},
    )
    np.testing.assert_array_equal(again.model, first.model)


def test_a_survey_changed_after_reading_does_not_claim_to_be_its_file(lines, tmp_path, no_figures):
    invert(read_survey(lines[0]).take(slice(1, None)), method="local", out=tmp_path)
    assert summary_in(tmp_path)["input"]["file"] is None


def test_a_folder_takes_new_settings_but_never_another_survey(lines, tmp_path, no_figures):
    invert(lines[0], method="local", out=tmp_path)
    invert(read_survey(lines[0], error="5%", spacing=1), method="local", out=tmp_path)
    before = summary_in(tmp_path)
    assert before["settings"]["error"] == "5%"
    with pytest.raises(InputError, match="with different readings"):
        invert(lines[1], method="local", out=tmp_path)
    assert summary_in(tmp_path) == before


def test_a_job_that_wrote_nothing_leaves_its_folder_free(lines, tmp_path, no_figures):
    with pytest.raises(InputError, match="start: expected positive"):
        invert(lines[0], start=lambda x, z: z, out=tmp_path)
    assert invert(lines[1], method="local", out=tmp_path).status == "fitted"


def test_an_input_is_never_overwritten(lines, tmp_path, no_figures):
    invert(lines[0], method="local", out=tmp_path)
    (cleaned := tmp_path / "cleaned.ohm").write_bytes(lines[0].read_bytes())
    with pytest.raises(InputError, match="is an input"):
        invert(cleaned, method="local", out=tmp_path)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"method": "sharp"}, "method: got 'sharp'. Give one of search"),
        ({"budget": 0}, "budget: got 0"),
        ({"start": -5}, "start: got -5"),
        ({"limits": (100, 10)}, "limits: expected"),
        ({"depth_to": "rock"}, "depth_to: got 'rock'"),
        ({"workers": 1.5}, "workers: got 1.5"),
        ({"rng": -1}, "rng: got -1"),
    ],
)
def test_bad_options_are_refused_before_anything_is_written(lines, tmp_path, options, message):
    with pytest.raises(InputError, match=message):
        invert(lines[0], out=tmp_path / "out", **options)
    assert not (tmp_path / "out").exists()


def test_what_is_not_one_usable_line_is_refused(lines):
    survey = read_survey(lines[0])
    for given, message in (
        (survey.readings, "expected the path"),
        (survey.take([0, 1]), "2 usable readings"),
        (replace(survey, readings=survey.readings.assign(error=0.0)), "reading 1 .* error of 0"),
        (lines, "3 separate lines"),
        ([lines[0], "absent.dat"], "absent.dat: no such file"),
    ):
        with pytest.raises(InputError, match=message):
            invert(given)


@pytest.mark.parametrize("threads", [None, 2])
def test_bad_lines_lose_no_others(lines, tmp_path, no_figures, monkeypatch, threads):
    solve = image.invert_locally

    def fail_on_one(survey, **options):
        return 1 / 0 if survey.name == "line100" else solve(survey, **options)

    monkeypatch.setattr(image, "invert_locally", fail_on_one)
    (cut := tmp_path / "cut.dat").write_bytes(lines[0].read_bytes()[:200])
    with ThreadPoolExecutor(2) as pool:
        summary = invert_lines(
            [cut, *lines], method="local", out=tmp_path / "out", executor=threads and pool
        )
    assert summary["statuses"] == {"fitted": 2, "stalled": 0, "failed": 2}
    assert summary_in(tmp_path / "out")["statuses"] == summary["statuses"]
    assert "3 separate lines" in summary["grouping"]
    reasons = [line["reason"] for line in summary["lines"] if line["status"] == "failed"]
    assert "ZeroDivisionError" in reasons[0]
    assert "cut.dat, line" in reasons[1]
    for value in (30, 300):
        model = pd.read_csv(tmp_path / f"out/line{value}/model.csv")
        np.testing.assert_allclose(model["value"], value, rtol=0.005)


def test_a_batch_spares_another_surveys_folder_of_the_same_name(lines, tmp_path, no_figures):
    invert(lines[2], method="local", out=tmp_path / "line30")
    summary = invert_lines(lines[:2], method="local", out=tmp_path)
    assert [line["status"] for line in summary["lines"]] == ["failed", "fitted"]
    assert summary_in(tmp_path / "line30")["survey"] == "line300"


def test_lines_on_a_dask_cluster(lines, tmp_path):
    distributed = pytest.importorskip("distributed")
    with distributed.LocalCluster(
        n_workers=1, threads_per_worker=1, host="127.0.0.1", dashboard_address=None
    ) as cluster:
        address = cluster.scheduler_address
        summary = invert_lines(lines[:2], method="local", out=tmp_path, scheduler=address)
    assert summary["statuses"]["fitted"] == 2
    model = pd.read_csv(tmp_path / "line100/model.csv")
    np.testing.assert_allclose(model["value"], np.exp(invert(lines[1], method="local").model))


def test_a_budget_too_small_for_one_round_still_gives_a_report(lines, tmp_path):
    section = invert(lines[0], method="perturb", budget=2, out=tmp_path)
    assert not section.history.trials
    assert "It tried 0 models" in (tmp_path / "report.html").read_text(encoding="utf-8")
