"""The reference names every command, option and public name as the code has it."""

import inspect
import re
from pathlib import Path

import pytest
from typer.main import get_command

import backsolve
from backsolve import cli, models, plot, reporting
from backsolve.calibration.results import Fits
from backsolve.imaging.section import Section
from backsolve.imaging.survey import Survey

DOCS = Path(__file__).parents[1] / "docs"
REFERENCE = (DOCS / "reference.md").read_text(encoding="utf-8")
CALLABLES = {
    prefix + name: getattr(home, name)
    for prefix, home, names in (
        ("", backsolve, backsolve.__all__),
        ("models.", models, models.__all__),
        ("reporting.", reporting, ["write_section", "write_fit_report"]),
    )
    for name in names
    if callable(getattr(home, name)) and name != "InputError"
}


def signature(function):
    full = inspect.signature(function)
    bare = [parameter.replace(annotation=full.empty) for parameter in full.parameters.values()]
    text = str(full.replace(parameters=bare, return_annotation=full.empty))
    return text.replace("<factory>", "{}")


@pytest.mark.parametrize("name", CALLABLES)
def test_each_public_name_stands_with_its_signature(name):
    assert f"`{name}{signature(CALLABLES[name])}`" in REFERENCE


def test_each_figure_stands_with_its_signature():
    page = (DOCS / "reports.md").read_text(encoding="utf-8")
    listed = re.findall(r"^\| `(\w+\(.*?\))`", page, re.MULTILINE)
    assert set(listed) == {name + signature(getattr(plot, name)) for name in plot.__all__}


def test_each_command_stands_with_its_options_and_no_others():
    usages = re.findall(r"^backsolve (\w+)(.*(?:\n {4}.*)*)", REFERENCE, re.MULTILINE)
    listed = {name: set(re.findall(r"--[a-z-]+", usage)) for name, usage in usages}
    offered = {
        name: {
            flag
            for option in command.params
            for flag in (*option.opts, *option.secondary_opts)
            if flag.startswith("--")
        }
        for name, command in get_command(cli.app).commands.items()
    }
    assert listed == offered


@pytest.mark.parametrize("kind", [Fits, Survey, Section])
def test_each_attribute_listed_exists(kind):
    listed = set(re.findall(rf"`{kind.__name__.lower()}\.(\w+)", REFERENCE))
    assert listed
    assert listed <= {*dir(kind), *kind.__dataclass_fields__}
