"""Imports point one way, and the heavy ones wait until they are needed."""

import ast
import subprocess
import sys
from graphlib import TopologicalSorter
from pathlib import Path

import pytest

import backsolve

PACKAGE = Path(backsolve.__file__).parent
# A part may import itself and the layers below it, and not its neighbours in a layer.
LAYERS = [
    {"__main__"},
    {"cli"},
    {"api"},
    {"plot"},
    {"reporting"},
    {"models"},
    {"calibration", "imaging"},
    {"learning"},
    {"running"},
    {"tables"},
    {"limits", "margin"},
    {"arrays", "errors"},
]
DEPTH = {part: depth for depth, layer in enumerate(LAYERS) for part in layer}
PEERS = {"cma", "dfols", "nlopt", "pygimli"}
NUMERICAL = {"numpy", "pandas", "scipy", "numba", "loky"}
DRAWING = {"matplotlib", "jinja2", "meshio"}
EXTRAS = {"dask", "distributed", "fmpy", "gymnasium"}


def module_name(path):
    return ".".join(path.relative_to(PACKAGE.parent).with_suffix("").parts).removesuffix(
        ".__init__"
    )


TREES = {module_name(path): ast.parse(path.read_bytes()) for path in PACKAGE.rglob("*.py")}


def imported(nodes):
    """Dotted names, with what is taken from a module as their last part."""
    for node in nodes:
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            assert not node.level, "imports are absolute"
            yield from (f"{node.module}.{alias.name}" for alias in node.names)


IMPORTS = [(module, name) for module, tree in TREES.items() for name in imported(ast.walk(tree))]


def part(name):
    words = name.split(".")
    return words[1] if words[0] == "backsolve" and len(words) > 1 else None


def test_every_part_has_a_layer():
    assert {part(module) for module in TREES} - {None} == set(DEPTH)


def test_imports_point_down_the_layers():
    upward = [
        f"{module} imports {name}"
        for module, name in IMPORTS
        if part(module) and part(name) and part(name) not in (part(module), "__version__")
        if DEPTH.get(part(name), -1) <= DEPTH[part(module)]
    ]
    assert not upward


def test_no_modules_import_each_other():
    def home(name):
        return name if name in TREES else name.rpartition(".")[0]

    graph = {module: set(map(home, imported(tree.body))) for module, tree in TREES.items()}
    assert len(list(TopologicalSorter(graph).static_order())) >= len(TREES)


def test_no_peer_is_imported():
    assert not [pair for pair in IMPORTS if pair[1].split(".")[0] in PEERS]


def test_kernels_use_the_decorator_that_survives_a_read_only_installation():
    assert not [module for module, name in IMPORTS if name in ("numba.njit", "numba.jit")]


def loaded_by(*arguments, folder=None):
    """The top-level packages that Python imports when given these arguments."""
    command = [sys.executable, "-X", "importtime", *arguments]
    log = subprocess.run(command, capture_output=True, text=True, check=True, cwd=folder).stderr
    packages = {line.split("|")[-1].strip().split(".")[0] for line in log.splitlines()}
    assert "backsolve" in packages
    return packages


@pytest.mark.parametrize("command", [[], ["fit"], ["invert"]], ids=" ".join)
def test_help_loads_nothing_heavy(command):
    assert not loaded_by("-m", "backsolve", *command, "--help") & (NUMERICAL | DRAWING | EXTRAS)


def test_info_loads_no_solver_and_no_drawing(tmp_path):
    (tmp_path / "line.csv").write_text(
        "a_x,b_x,m_x,n_x,resistance\n0,6,2,4,8\n2,8,4,6,7\n4,10,6,8,9\n"
    )
    loaded = loaded_by("-m", "backsolve", "info", "line.csv", folder=tmp_path)
    assert not loaded & ({"numba"} | DRAWING | EXTRAS)


def test_the_verbs_load_no_drawing_and_no_extra():
    code = "from backsolve import check, fit, invert, read_survey, simulate, train"
    assert not loaded_by("-c", code) & (DRAWING | EXTRAS)


def test_every_public_name_loads():
    assert all(getattr(backsolve, name) is not None for name in backsolve.__all__)
