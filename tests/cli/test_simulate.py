import pytest
from typer.testing import CliRunner

import backsolve
from backsolve.cli import app


def run(*arguments):
    return CliRunner().invoke(app, ["simulate", *map(str, arguments)], catch_exceptions=False)


def test_layers_on_the_command_line_match_a_file(tmp_path):
    earth, first, second = (tmp_path / name for name in ("earth.toml", "a.sgt", "b.sgt"))
    earth.write_text("[[layers]]\nvalue = 500\nthickness = 4\n[[layers]]\nvalue = 2000\n")
    options = ["--array", "refraction", "--stations", 12, "--shot", -3, "--shot", 22]
    result = run(earth, *options, "--out", first)
    run("--layer", "500:4", "--layer", "2000", *options, "--out", second)
    assert "23 refraction readings on 13 stations" in result.stdout
    assert first.read_text() == second.read_text()
    assert backsolve.read_survey(first).stations[0, 0] == -3


@pytest.mark.parametrize(("layers", "cause"), [([], "either"), (["--layer", "5,3"], "100:5")])
def test_bad_layers(tmp_path, layers, cause):
    with pytest.raises(backsolve.InputError, match=cause):
        run(*layers, "--out", tmp_path / "line.dat")
