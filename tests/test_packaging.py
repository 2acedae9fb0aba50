"""What is shipped. `.ci/installed` goes further: it installs the package and runs the demo."""

import ast
import os
import re
import subprocess
import sys
import tomllib
import zipfile
from importlib.metadata import packages_distributions
from pathlib import Path

import pytest
from hatchling.builders.wheel import WheelBuilder

ROOT = Path(__file__).parents[1]
SOURCES = [
    path for path in ROOT.glob("src/**/*") if path.is_file() and "__pycache__" not in path.parts
]
# Each comes with a declared package, whose version decides it.
BROUGHT_ALONG = {"llvmlite": "numba", "markupsafe": "jinja2", "distributed": "dask"}


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    folder = tmp_path_factory.mktemp("dist")
    (path,) = WheelBuilder(str(ROOT)).build(directory=str(folder), versions=["standard"])
    with zipfile.ZipFile(path) as archive:
        yield archive


def test_the_wheel_holds_all_the_source_and_data_and_nothing_else(wheel):
    shipped = {name for name in wheel.namelist() if ".dist-info/" not in name}
    assert shipped == {path.relative_to(ROOT / "src").as_posix() for path in SOURCES}
    assert "backsolve/reporting/templates/report.css" in shipped
    assert any(name.endswith("/LICENSE") for name in wheel.namelist())


def test_the_dependencies_are_what_the_source_imports():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]
    extras = [project["optional-dependencies"][name] for name in ("dask", "fmu", "gym")]
    required, optional = (
        {re.match(r"[\w-]+", line)[0] for lines in group for line in lines}
        for group in ([project["dependencies"]], extras)
    )
    modules = {
        name.split(".")[0]
        for path in SOURCES
        if path.suffix == ".py"
        for node in ast.walk(ast.parse(path.read_bytes()))
        if isinstance(node, ast.Import | ast.ImportFrom)
        for name in ([a.name for a in node.names] if type(node) is ast.Import else [node.module])
    } - {*sys.stdlib_module_names, "backsolve"}
    homes = packages_distributions()
    used = {homes.get(module, [module])[0].lower().replace("_", "-") for module in modules}
    assert {BROUGHT_ALONG.get(name, name) for name in used} == required | optional


def test_kernels_run_where_nothing_can_be_written(wheel, tmp_path):
    """Permissions do not stop root, so files stand where the caches' folders would go."""
    wheel.extractall(site := tmp_path / "site")
    for folder in [path for path in site.rglob("*") if path.is_dir()]:
        (folder / "__pycache__").touch()
    (home := tmp_path / "home").touch()
    environment = os.environ | {"HOME": home, "XDG_CACHE_HOME": home, "PYTHONPATH": site}
    environment.pop("NUMBA_CACHE_DIR", None)
    (site / "backsolve" / "doubling.py").write_text(
        "from backsolve.running.kernels import njit\n"
        "@njit(cache=True)\n"
        "def double(x): return 2 * x\n"
    )
    code = "from backsolve import doubling, fit, invert; print(doubling.double(21))"
    ended = subprocess.run(
        [sys.executable, "-c", code], env=environment, capture_output=True, text=True, cwd=tmp_path
    )
    assert ended.stdout == "42\n", ended.stderr
    assert ended.stderr.count("Set NUMBA_CACHE_DIR") == 1
