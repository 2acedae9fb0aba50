"""Fill the HTML templates. Everything that is not `Markup` is escaped."""

import base64
import hashlib
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from importlib.resources import files
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup, escape

import backsolve
from backsolve.reporting import wording
from backsolve.running.progress import printable

LONGEST_CELL = 240


@dataclass(frozen=True)
class Table:
    """rows: cells as text or `Markup`. words: the columns that do not hold numbers."""

    headers: Sequence[str]
    rows: Sequence[Sequence[object]]
    words: Sequence[int] = (0,)

    def __bool__(self) -> bool:
        return bool(self.rows)

    def body(self) -> Markup:
        """Without closing tags, which HTML allows and which would be a third of a long table."""
        starts = ["<td class=w>" if i in self.words else "<td>" for i in range(len(self.headers))]
        rows = ("".join(map(_cell, starts, row)) for row in self.rows)
        return Markup("".join(f"<tr>{row}\n" for row in rows))


def render(template: str, **values: Any) -> str:
    return _environment().get_template(template).render(values)


def record(summary: Mapping[str, Any]) -> list[tuple[str, str]]:
    """The settings, seed, input and versions that a summary holds, as names and values."""
    entries: dict[str, Any] = {
        "versions": {"backsolve": backsolve.__version__},
        **summary["settings"],
    }
    entries |= {
        key: summary[key] for key in ("seed", "input", "versions", "created") if key in summary
    }
    versions = ", ".join(f"{name} {version}" for name, version in entries.pop("versions").items())
    return [*_flattened(entries), ("versions", versions)]


def status_cell(status: str, note: str = "", length: int = 100) -> Markup:
    cell = Markup("<b class={0}>{0}</b>").format(status)
    return (
        cell + Markup("<small>{}</small>").format(wording.shortened(note, length)) if note else cell
    )


def data_address(svg: bytes) -> str:
    """For an <img>, in which a drawing can neither run scripts nor fetch anything."""
    return "data:image/svg+xml;base64," + base64.b64encode(svg).decode()


def breakable(name: str) -> Markup:
    """A name that may wrap after its underscores."""
    return Markup("<wbr>").join(re.split(r"(?<=_)", wording.shortened(name, LONGEST_CELL)))


def _flattened(entries: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, str]]:
    for key, value in entries.items():
        name = prefix + (key if "." in key else key.replace("_", " "))  # file names stay whole
        if isinstance(value, Mapping):
            yield from _flattened(value, f"{name} ")
        elif isinstance(value, bool):
            yield name, "yes" if value else "no"
        elif value is not None:
            yield name, wording.number(value, 6) if isinstance(value, float) else str(value)


def _cell(start: str, content: object) -> str:
    if not isinstance(content, Markup):
        content = escape(wording.shortened(content, LONGEST_CELL))
    return start + str(content)


def _finalised(value: object) -> object:
    return printable(value) if type(value) is str else value


@cache
def _environment() -> Environment:
    environment = Environment(
        loader=PackageLoader(__package__),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        finalize=_finalised,
    )
    helpers = (wording.number, wording.hundredths, wording.counted, wording.listed, data_address)
    environment.filters.update({helper.__name__: helper for helper in helpers})
    script = (files(__package__) / "templates" / "sort.js").read_text(encoding="utf-8")
    script_hash = base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()
    environment.globals.update(script=Markup(script), script_hash=script_hash)
    return environment
