"""A hash of a Python model: its code, the user's code that it calls, and the values that it reads.

The rest of its file does not count, nor do comments and layout, so a script that holds the model
can gain cases and still resume. Nor does state that the model itself changes, such as a counter.
"""

import ast
import inspect
import sys
from collections.abc import Iterator
from dataclasses import is_dataclass
from datetime import date
from functools import cached_property, partial
from importlib.machinery import PathFinder
from numbers import Number
from pathlib import Path, PurePath
from types import CodeType, FunctionType, MappingProxyType, MethodType, ModuleType
from typing import Any

import numpy as np
import pandas as pd

from backsolve.calibration.simulators.syntax import (
    definitions,
    formulas,
    imported_inside,
    nested_code,
    syntax_tree,
    written_names,
)
from backsolve.running.provenance import digest

DEEPEST = 60


def source_hash(model: object) -> str:
    inner = getattr(model, "func", model)
    found = _Ingredients(str(getattr(inner, "__module__", "")).partition(".")[0])
    found.visit(model, (), 0)
    values = [text for names, text in found.values if found.written.isdisjoint(names)]
    return digest(*sorted(set(found.code)), *values)


class _Ingredients:
    """Each value is noted with the names that lead to it, in case the code writes to one."""

    def __init__(self, package: str) -> None:
        self.package = package
        self.code: list[str] = []
        self.values: list[tuple[tuple[str, ...], str]] = []
        self.written: set[str] = set()
        self._seen: dict[int, object] = {}

    def visit(self, thing: Any, names: tuple[str, ...], depth: int) -> None:
        if (text := _as_text(thing)) is not None:
            self.values.append((names, f"{names[-1:]} {text}"))
        elif id(thing) not in self._seen and depth < DEEPEST:
            self._seen[id(thing)] = thing
            is_code = isinstance(thing, FunctionType | ModuleType | type)
            for name, part in self._parts(thing):
                self.visit(part, (name,) if is_code else (*names, name), depth + 1)

    def _parts(self, thing: Any) -> Iterator[tuple[str, Any]]:
        if isinstance(thing, FunctionType):
            yield from self._function(thing)
        elif isinstance(thing, ModuleType):
            if self._is_users(thing.__name__) and (
                tree := syntax_tree(inspect.getattr_static(thing, "__file__", "") or "")
            ):
                self.code.append(ast.unparse(tree))
                # A package gains submodules as they load, so only those named in code count.
                inner = _submodules(thing)
                yield from (
                    (n, v) for n, v in vars(thing).items() if _is_code(v) and n not in inner
                )
        elif isinstance(thing, type):
            self.code.append(thing.__qualname__)
            for base in thing.__mro__:
                if self._is_users(base.__module__):
                    members = vars(base).items()
                    yield from ((n, v) for n, v in members if n[:2] != "__" or callable(v))
        elif isinstance(thing, dict | MappingProxyType):
            yield from ((f"[{_as_text(key)}]", value) for key, value in thing.items())
        elif isinstance(thing, list | tuple | np.ndarray):
            yield from (("[]", item) for item in getattr(thing, "flat", thing))
        elif isinstance(thing, partial):
            yield from {"func": thing.func, "args": thing.args, "keywords": thing.keywords}.items()
        elif isinstance(thing, MethodType):
            yield from {"func": thing.__func__, "self": thing.__self__}.items()
        elif isinstance(thing, property | cached_property):
            yield "func", thing.fget if isinstance(thing, property) else thing.func
        elif wrapped := inspect.getattr_static(thing, "__wrapped__", None):  # Numba, caches
            yield "func", wrapped if isinstance(wrapped, FunctionType) else thing.__wrapped__
        else:
            yield "type", type(thing)
            is_record = is_dataclass(thing) or type(thing).__name__.endswith("Namespace")
            if is_record or self._is_users(type(thing).__module__):
                for name, value in getattr(thing, "__dict__", {}).items():
                    if not isinstance(getattr(type(thing), name, None), cached_property):
                        yield name, value

    def _function(self, function: FunctionType) -> Iterator[tuple[str, Any]]:
        code = function.__code__
        for name, cell in zip(code.co_freevars, function.__closure__ or (), strict=True):
            try:
                yield name, cell.cell_contents
            except ValueError:  # The cell is not filled yet.
                continue
        if not self._is_users(function.__globals__.get("__name__", "")):
            self.code.append(f"{function.__module__}.{function.__qualname__}")
            return
        tree = syntax_tree(code.co_filename)
        nodes = definitions(tree).get((code.co_name, code.co_firstlineno), [])
        for node in nodes:
            self.code.append(ast.unparse(node))
            if code.co_name not in ("__init__", "__post_init__"):
                self.written |= written_names(node)
            for module in imported_inside(node):
                # By its file, so that it counts the same before and after it is imported.
                if (file := _file_of(module)) and self._is_users(module, file):
                    self.code.append(ast.unparse(syntax_tree(file) or ast.Pass()))
        if not nodes:
            self.code += [
                f"{c.co_code.hex()} {c.co_names} {_constants(c)}" for c in nested_code(code)
            ]
        yield from {"defaults": function.__defaults__, "keywords": function.__kwdefaults__}.items()
        used = [name for nested in nested_code(code) for name in nested.co_names]
        yield from self._globals(used, function.__globals__, tree)

    def _globals(
        self, used: list[str], namespace: dict[str, Any], tree: ast.Module | None
    ) -> Iterator[tuple[str, Any]]:
        """A computed number or text, such as a temporary folder's name, counts by its formula."""
        for name in dict.fromkeys(used):
            if name not in namespace or name.startswith("__"):
                continue
            value, formula = namespace[name], formulas(tree).get(name)
            parts = [] if formula is None else list(ast.walk(formula))
            if formula is not None:
                self.code.append(f"{name} = {ast.unparse(formula)}")
            is_computed = any(isinstance(part, ast.Call | ast.Subscript) for part in parts)
            if is_computed and isinstance(value, str | Number | PurePath | None):
                inputs = [part.id for part in parts if isinstance(part, ast.Name)]
                rest = {key: item for key, item in namespace.items() if key != name}
                yield from self._globals(inputs, rest, tree)
            else:
                yield name, value
                if isinstance(value, ModuleType) and self._is_users(value.__name__):
                    yield from _named_submodules(value, used)

    def _is_users(self, module: str, file: str = "") -> bool:
        package = module.partition(".")[0]
        if package in (self.package, "__main__") and package not in sys.stdlib_module_names:
            return True
        folders = Path(file or getattr(sys.modules.get(module), "__file__", None) or "").parts
        is_library = not {"site-packages", "dist-packages"}.isdisjoint(folders)
        return not (is_library or package in sys.stdlib_module_names or package == "backsolve")


def _submodules(package: ModuleType) -> dict[str, ModuleType]:
    return {
        name: value
        for name, value in vars(package).items()
        if isinstance(value, ModuleType)
        and vars(value).get("__name__") == f"{package.__name__}.{name}"
    }


def _named_submodules(package: ModuleType, used: list[str]) -> Iterator[tuple[str, ModuleType]]:
    for name, module in sorted(_submodules(package).items()):
        if name in used:
            yield name, module
            yield from _named_submodules(module, used)


def _file_of(module: str) -> str | None:
    """Without importing it, or its package."""
    folders, file = None, None
    for part in module.split("."):
        if (spec := PathFinder.find_spec(part, folders)) is None:
            return None
        folders, file = list(spec.submodule_search_locations or ()), spec.origin
    return file


def _is_code(thing: object) -> bool:
    return isinstance(thing, ModuleType) or callable(thing)


def _as_text(thing: object) -> str | None:
    if isinstance(thing, str | bytes | Number | PurePath | date | np.generic | range | None):
        return str(thing)
    if isinstance(thing, np.ndarray) and thing.dtype.kind != "O":
        return digest(str(thing.shape), thing.tobytes())
    if isinstance(thing, pd.DataFrame | pd.Series):
        return digest(thing.to_csv())
    if isinstance(thing, set | frozenset):
        return str(sorted(str(_as_text(item)) for item in thing))
    return None


def _constants(code: CodeType) -> list[str]:
    return [_as_text(c) or repr(c) for c in code.co_consts if not isinstance(c, CodeType)]
