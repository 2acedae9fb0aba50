"""Run the README and the manual, each page in an empty folder beside a copy of examples/.

    ```python            runs, in one namespace per page
    ```sh                runs, a command at a time, and must exit with 0
    ```any title="name"  is written to that file
    ```text              is output, or needs what a test lacks (a cluster); it is not run

Commands that set up or measure cannot run inside a test, so only what they name is checked:
`.ci/run` runs the installation and the tests, and ``python -m benchmarks`` the benchmarks.
"""

import ast
import os
import re
import runpy
import shlex
import shutil
import subprocess
import sys
import tomllib
from pathlib import Path
from urllib.parse import unquote, urlsplit

import pytest
from markdown_it import MarkdownIt
from matplotlib import pyplot
from typer.main import get_command

from backsolve import cli

ROOT = Path(__file__).parents[1]
PAGES = [*sorted(ROOT.glob("*.md")), *sorted(ROOT.glob("docs/**/*.md"))]
SHELL_SYNTAX = re.compile(r"[|&;<>$*`]")
SET_UP = re.compile(
    r"git clone |cd backsolve$|python3? -m venv |(\.|source) \S+/activate$"
    r"|(\S*/|python3? -m )?(pip install|pytest|ruff|mypy)\b|\.ci/|python3? -m benchmarks\b"
)

every_page = pytest.mark.parametrize("page", PAGES, ids=lambda p: p.relative_to(ROOT).as_posix())


def tokens(page):
    """Blocks, and the links, images and code inside them."""
    blocks = MarkdownIt("commonmark").enable("table").parse(page.read_text(encoding="utf-8"))
    return [token for block in blocks for token in (block, *(block.children or ()))]


def commands(script):
    lines = (re.sub(r"(^|\s)#.*", "", line) for line in script.replace("\\\n", " ").splitlines())
    return [command.strip() for line in lines for command in line.split("&&") if command.strip()]


@pytest.fixture
def readers_folder(tmp_path, monkeypatch):
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=os.pathsep)
    pyplot.switch_backend("agg")
    yield tmp_path
    pyplot.close("all")
    # Two pages may each have a module of one name.
    for name, module in list(sys.modules.items()):
        if str(getattr(module, "__dict__", {}).get("__file__")).startswith(str(tmp_path)):
            del sys.modules[name]


def run_command(command):
    """Our own commands and scripts share this process, which saves a second of imports each."""
    program, *arguments = shlex.split(command)
    simple = not SHELL_SYNTAX.search(re.sub(r"'[^']*'", "", command))
    if program == "cd":
        os.chdir(*arguments)
    elif simple and program == "backsolve":
        as_main([program, *arguments], cli.main)
    elif simple and program == "python" and arguments[0].endswith(".py"):
        as_main(arguments, lambda: runpy.run_path(arguments[0], run_name="__main__"))
    elif program == "cc" and not shutil.which("cc"):
        pytest.skip("the rest of this page needs a C compiler")
    else:
        subprocess.run(["bash", "-o", "pipefail", "-c", command], check=True, timeout=600)


def as_main(argv, main):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(sys, "argv", argv)
        patch.syspath_prepend(Path(argv[0]).parent.absolute())
        try:
            main()
        except SystemExit as ending:
            assert not ending.code, f"`{shlex.join(argv)}` ended with {ending.code}"


def python_script(blocks):
    """The page's Python on its own lines, so that tracebacks point into the page."""
    lines = []
    for block in blocks:
        if block.info == "python":
            lines += [""] * (block.map[0] + 1 - len(lines)) + block.content.splitlines()
    return "\n".join(lines)


@every_page
@pytest.mark.filterwarnings("ignore:FigureCanvasAgg is non-interactive")
def test_every_block_runs(page, readers_folder):
    blocks = [token for token in tokens(page) if token.type == "fence"]
    script = readers_folder / "this_page.py"
    script.write_text(python_script(blocks), encoding="utf-8")
    namespace = {"__name__": "__main__", "__file__": str(script)}
    for block in blocks:
        if title := re.search(r'title="([^"]+)"', block.info):
            Path(title[1]).parent.mkdir(parents=True, exist_ok=True)
            Path(title[1]).write_text(block.content, encoding="utf-8")
        elif block.info == "python":
            exec(compile(python_script([block]), script, "exec"), namespace)
        elif block.info == "sh":
            for command in commands(block.content):
                if not SET_UP.match(command):
                    run_command(command)
        else:
            assert block.info == "text", f"line {block.map[0] + 1}: a block that nothing runs"


@every_page
def test_commands_that_are_not_run_name_what_exists(page):
    quoted = [t for t in tokens(page) if t.type == "code_inline" or t.info in ("sh", "text")]
    for command in (command for token in quoted for command in commands(token.content)):
        if found := re.search(r"-m (benchmarks(\.\w+)*)(\s|$)", command):
            check_benchmark(found[1])
        elif found := re.search(r"pip install (.+)", command):
            check_installation(shlex.split(found[1]))
        elif found := re.match(r"backsolve ([a-z]+)\b(.*)", command):
            check_options(found[1], re.findall(r"--[a-z-]+", found[2]))
        elif found := re.match(r"\.ci/\S+", command):
            assert os.access(ROOT / found[0], os.X_OK), command


def check_benchmark(module):
    path = ROOT.joinpath(*module.split("."))
    path = path / "__main__.py" if path.is_dir() else path.with_suffix(".py")
    body = ast.parse(path.read_text(encoding="utf-8")).body
    assert "main" in [node.name for node in body if isinstance(node, ast.FunctionDef)], module


def check_installation(arguments):
    project = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]
    for argument in arguments:
        place, _, extras = argument.partition("[")
        assert place != "backsolve" or "@" in " ".join(arguments), "Backsolve is not on PyPI"
        if place in (".", "backsolve") and extras:
            assert set(extras.split("]")[0].split(",")) <= set(project["optional-dependencies"])


def check_options(name, options):
    known = get_command(cli.app).commands
    assert name in known, f"backsolve has no command {name}"
    offered = {flag for option in known[name].params for flag in option.opts}
    assert set(options) <= offered | {"--help"}, f"backsolve {name}"


def anchors(page):
    """Of its headings, as GitHub makes them."""
    found = tokens(page)
    titles = [found[i + 1] for i, token in enumerate(found) if token.type == "heading_open"]
    return {re.sub(r"[^\w\- ]", "", t.content.lower()).replace(" ", "-") for t in titles}


def links(page):
    """(file, anchor) of each link or picture within the project."""
    addresses = [token.attrGet("href") or token.attrGet("src") for token in tokens(page)]
    parts = [urlsplit(unquote(address)) for address in addresses if address]
    return [
        ((page.parent / part.path).resolve() if part.path else page, part.fragment)
        for part in parts
        if not part.scheme
    ]


@every_page
def test_links_resolve(page):
    for target, anchor in links(page):
        assert target.exists(), f"no {target}"
        assert not anchor or anchor in anchors(target), f"no heading #{anchor} in {target.name}"


def test_every_page_can_be_reached_from_the_readme():
    reached = [ROOT / "README.md"]
    for page in reached:
        reached += {t for t, _ in links(page) if t in PAGES and t not in reached}
    assert not set(ROOT.glob("docs/**/*.md")) - set(reached)


@every_page
def test_no_benchmark_slot_is_empty(page):
    assert not re.findall(r"<!-- (.+?) -->\s*<!-- end -->", page.read_text(encoding="utf-8"))
