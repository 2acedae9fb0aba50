"""What can be read from the source of a function."""

import ast
import linecache
from collections import Counter
from collections.abc import Iterator
from functools import lru_cache
from types import CodeType

MUTATORS = {"append", "extend", "insert", "add", "update", "setdefault", "pop", "clear", "put"}
DEFINITIONS = (ast.FunctionDef, ast.Lambda)


def syntax_tree(file: str) -> ast.Module | None:
    linecache.checkcache(file)
    return _parse("".join(linecache.getlines(file)))


@lru_cache(maxsize=32)
def _parse(source: str) -> ast.Module | None:
    try:
        return ast.parse(source) if source else None
    except SyntaxError:
        return None


@lru_cache(maxsize=32)
def definitions(tree: ast.Module | None) -> dict[tuple[str, int], list[ast.AST]]:
    """A file's functions, by the name and first line that their code objects give."""
    found: dict[tuple[str, int], list[ast.AST]] = {}
    for node in ast.walk(tree) if tree else ():
        if isinstance(node, DEFINITIONS):
            first = min(part.lineno for part in (node, *getattr(node, "decorator_list", ())))
            found.setdefault((getattr(node, "name", "<lambda>"), first), []).append(node)
    return found


def nested_code(code: CodeType) -> Iterator[CodeType]:
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from nested_code(constant)


def imported_inside(function: ast.AST) -> Iterator[str]:
    for node in ast.walk(function):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom) and node.module and not node.level:
            yield node.module


@lru_cache(maxsize=32)
def formulas(tree: ast.Module | None) -> dict[str, ast.expr]:
    """The expression of each name that is assigned only once, and that at the top level."""
    if tree is None:
        return {}
    stores = Counter(
        node.id
        for node in ast.walk(tree)
        if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store)
    )
    found = {}
    for statement in tree.body:
        match statement:
            case ast.Assign([ast.Name(name)], value) if stores[name] == 1:
                found[name] = value
    return found


def written_names(function: ast.AST) -> set[str]:
    """Outer variables and attributes that the function rebinds, or fills in place."""
    written: set[str] = set()
    own = {node.arg for node in ast.walk(function) if isinstance(node, ast.arg)}
    targets: list[ast.expr] = []
    for node in ast.walk(function):
        match node:
            case ast.Global(names) | ast.Nonlocal(names):
                written.update(names)
            case ast.Name(name, ast.Store()):
                own.add(name)
            case ast.Attribute(ctx=ast.Store()) | ast.Subscript(ctx=ast.Store()):
                targets.append(node)
            case ast.Call(ast.Attribute(receiver, method)) if method in MUTATORS:
                targets.append(receiver)
    for target in targets:
        while isinstance(target, ast.Subscript):
            target = target.value
        if isinstance(target, ast.Attribute):
            written.add(target.attr)
        elif isinstance(target, ast.Name) and target.id not in own:
            written.add(target.id)
    return written
