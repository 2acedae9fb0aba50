"""Earths as people write them: a TOML file, or layers such as ``100:5``."""

import tomllib
from collections.abc import Sequence
from dataclasses import MISSING, fields
from typing import Any, TypeVar

from backsolve.errors import InputError
from backsolve.imaging.synthetic.earth import Body, Earth, Layer
from backsolve.tables.text import FilePath, read_text

Part = TypeVar("Part", Earth, Layer, Body)


def read_earth(path: FilePath) -> Earth:
    text = read_text(path)
    try:
        table = tomllib.loads(text)
        for key, kind in (("layers", Layer), ("bodies", Body)):
            if key not in table:
                continue
            if not isinstance(table[key], list):
                raise InputError(f"{key}: begin each one with [[{key}]], in double brackets.")
            table[key] = [_build(kind, entry) for entry in table[key]]  # type: ignore[type-var]
        return _build(Earth, table)
    except (tomllib.TOMLDecodeError, InputError) as error:
        raise InputError(f"{path}: {error}") from None


def _build(kind: type[Part], table: Any) -> Part:
    name, known = kind.__name__.lower(), [field.name for field in fields(kind)]
    if not isinstance(table, dict):
        raise InputError(f"{name}: expected a table of {', '.join(known)}, got {table!r}.")
    for key in sorted(table.keys() - set(known)):
        hint = " Put topography above the first [[layers]]." if key == "topography" else ""
        raise InputError(f"{name}: unknown key {key!r}. It takes {', '.join(known)}.{hint}")
    for field in fields(kind):
        if field.default is MISSING and field.name not in table:
            raise InputError(f"{name}: {field.name!r} is missing.")
    return kind(**table)


def parse_layers(written: Sequence[str]) -> Earth:
    """From the top down, each ``VALUE:THICKNESS`` and the last ``VALUE``."""
    layers = []
    for layer in written:
        value, _, thickness = layer.partition(":")
        try:
            numbers = float(value), float(thickness) if thickness else None
        except ValueError:
            raise InputError(
                f"layer: expected VALUE:THICKNESS such as 100:5, or a last VALUE, got {layer!r}."
            ) from None
        layers.append(Layer(*numbers))
    return Earth(layers)
