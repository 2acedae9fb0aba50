"""Which of a table's headers is which of a problem's names."""

import re
import warnings
from collections.abc import Sequence
from difflib import SequenceMatcher
from typing import Any, Self
from unicodedata import normalize

from backsolve.calibration.problem import Problem
from backsolve.errors import InputError

_PUNCTUATION = re.compile(r"[\s_./()\[\]\ufeff-]+")
_BRACKETED = re.compile(r"[(\[].*")
_ALIKE = 0.8


def spelling(name: str) -> str:
    """The same for ``CO (L/min)`` and ``co_L_min``."""
    return "".join(_words(name))


class Inputs(dict[str, Any]):
    """A case as its model sees it. ``case["dose"]`` also finds a column headed ``Dose``."""

    def _key(self, name: object) -> Any:
        if not isinstance(name, str) or super().__contains__(name):
            return name
        alike = [key for key in self if spelling(key) == spelling(name)]
        return alike[0] if len(alike) == 1 else name

    def __getitem__(self, name: str) -> Any:
        return super().__getitem__(self._key(name))

    def __contains__(self, name: object) -> bool:
        return super().__contains__(self._key(name))

    def get(self, name: str, default: Any = None) -> Any:
        return super().get(self._key(name), default)

    def copy(self) -> Self:
        return type(self)(self)


class Vocabulary:
    """The columns that a problem knows by name."""

    def __init__(self, problem: Problem) -> None:
        self.id = problem.id or "case"
        self.arrays = [*([problem.time] if problem.time else []), *problem.series]
        self.bars = {
            output: given
            for output, given in problem.noise.items()
            if isinstance(given, str) and given != "estimate"
        }
        self.targets = list(problem.tolerances)
        self.names = [self.id, *self.targets, *problem.context, *self.arrays, *self.bars.values()]
        self.renamed = dict(problem.columns)
        self._spellings = {spelling(name) for name in (*self.names, *self.renamed)} - {""}

    def score(self, cells: list[str]) -> int:
        return len(self._spellings & {spelling(cell.lstrip("#")) for cell in cells})

    def match(self, headers: Sequence[str], where: str) -> list[str]:
        """The name under which each column is used."""
        known = {**{name: name for name in self.names}, **self.renamed}
        matched = []
        for header in headers:
            alike = {name for key, name in known.items() if spelling(key) == spelling(header)}
            if header in known:
                alike = {known[header]}
            elif len(alike) > 1:
                raise InputError(
                    f'{where}: column "{header}" could be {" or ".join(sorted(alike))}. '
                    "Spell it exactly."
                )
            # Beside an exact header, one such as "T" for "t" is another quantity.
            taken = header not in known and alike <= set(headers) - set(self.targets)
            matched.append(header if taken else alike.pop())
        first: dict[str, str] = {}
        for header, name in zip(headers, matched, strict=True):
            if name in first:
                raise InputError(
                    f'{where}: columns "{first[name]}" and "{header}" are both "{name}". '
                    "Remove or rename one."
                )
            first[name] = header
        return matched

    def check_near_misses(self, columns: Sequence[str], where: str) -> None:
        """Refuse what is surely a target's column misspelt, and warn of what may be."""
        absent = [name for name in self.targets if name not in columns]
        spare = [name for name in columns if name not in (*self.names, *self.renamed.values())]
        for header in spare:
            for name in absent:
                if _is_slip(header, name):
                    raise InputError(
                        f'{where}: column "{header}" nearly matches the target "{name}". If it is '
                        f'that, in the same unit, rename it or pass columns={{"{header}": '
                        f'"{name}"}} to Problem. If not, give it a less similar name.'
                    )
            if similar := [name for name in absent if _resembles(header, name)]:
                warnings.warn(
                    f'{where}: column "{header}" is not used as a target. '
                    f'If it is "{similar[0]}", rename it.',
                    stacklevel=4,
                )


def _words(name: str) -> list[str]:
    return _PUNCTUATION.sub(" ", normalize("NFKC", name).casefold()).split()


def _is_slip(header: str, name: str) -> bool:
    """A unit added in brackets or left off, or one wrong key."""
    bare = _words(_BRACKETED.sub("", header))
    if bare and bare == _words(name)[: len(bare)]:
        return True
    typed, meant = spelling(header), spelling(name)
    start = next((i for i, (a, b) in enumerate(zip(typed, meant, strict=False)) if a != b), None)
    start = min(len(typed), len(meant)) if start is None else start
    typed, meant = typed[start:], meant[start:]
    # Names that differ in a digit or in their first letters are usually siblings: lv_ and rv_.
    if len(name) < 4 or any(rest[:1].isdigit() for rest in (typed, meant)):
        return False
    swapped = typed[1::-1] + typed[2:] == meant
    return swapped or (start > 1 and (typed[1:] in (meant, meant[1:]) or typed == meant[1:]))


def _resembles(header: str, name: str) -> bool:
    typed, meant = _words(header), _words(name)
    if not typed or not meant or set(meant) <= set(typed):
        return bool(typed)
    if len(typed) == len(meant) and typed[0] == meant[0] and len(meant[0]) > 2:
        return True
    return SequenceMatcher(None, spelling(header), spelling(name)).ratio() >= _ALIKE
