import json
import subprocess
import sys

from typer.testing import CliRunner

from backsolve.cli import app

LINE = "5\n#x z\n0 0\n2 0\n4 1\n6 1\n8 1\n3\n#a b m n r\n1 4 2 3 2\n2 3 1 4 2.02\n2 5 3 4 0\n"


def test_info_tells_what_is_in_a_file_without_the_heavy_libraries(tmp_path):
    (path := tmp_path / "[bold]north\x1b.dat").write_text(LINE)
    command = [sys.executable, "-X", "importtime", "-m", "backsolve", "info", path]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    told = " ".join(done.stdout.split())
    for fact in (
        "[bold]north\\x1b",
        "relief 1 m",
        "1 pairs, median misfit 1%",
        "zero reading: readings 3",
        "(assumed)",
        "on the surface",
    ):
        assert fact in told
    imported = {line.split()[-1] for line in done.stderr.splitlines()}
    assert not imported & {"numba", "scipy", "matplotlib"}


def test_info_as_json(tmp_path):
    (path := tmp_path / "north.dat").write_text(LINE)
    facts = json.loads(
        CliRunner().invoke(app, ["info", str(path), "--error", "5%", "--json"]).stdout
    )
    assert (facts["stations"], facts["readings"], facts["valid"]) == (5, 3, 2)
    assert facts["error_model"] == {"source": "user", "description": "5%"}
