"""A model, its unknowns, and what counts as reproducing a measurement."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field
from numbers import Real
from typing import Any, TypeAlias

from backsolve import limits
from backsolve.calibration.parameter import Box, Parameter
from backsolve.calibration.tolerance import Tolerance
from backsolve.errors import InputError
from backsolve.margin import Margin

Model: TypeAlias = Callable[[dict[str, float], dict[str, Any]], Mapping[str, Any]]
Illustration: TypeAlias = Callable[[Any, dict[str, float], dict[str, Any]], object]

RESULT_COLUMNS = ("case", "status", "runs", "misfit", "worst_misfit", "note")
# A parameter's columns: its value, and the ends of its interval.
SUFFIXES = ("", "_low", "_high")


def no_model(params: dict[str, float], case: dict[str, Any]) -> Mapping[str, Any]:
    raise InputError("the problem has no model. Give one, or use backsolve.ask_and_tell.")


@dataclass(frozen=True, eq=False)
class Problem:
    """What to fit.

    model: ``model(params, case)`` returns ``{output: number or array}``. None for ask and tell.
    parameters: the unknowns, by name.
    tolerances: the outputs that may be targets, and how near each must come.
    context: columns of known numbers that differ between cases.
    noise: per output, a standard deviation, a column of error bars, or ``"estimate"``.
    time, series: the columns of a long table that reach the model as arrays.
    id: the column that names a case, if it is not ``case``.
    columns: a table's headers mapped to the model's names.
    illustrate: ``illustrate(axes, params, case)`` draws one fitted case in the report.
    """

    model: Model
    parameters: Mapping[str, Parameter]
    tolerances: Mapping[str, float | str | Tolerance]
    _: KW_ONLY
    context: Sequence[str] = ()
    noise: Mapping[str, float | str] = field(default_factory=dict)
    time: str | None = None
    series: Sequence[str] = ()
    id: str | None = None
    columns: Mapping[str, str] = field(default_factory=dict)
    illustrate: Illustration | None = None
    name: str = ""
    box: Box = field(init=False, repr=False)
    margins: dict[str, Margin] = field(init=False, repr=False)
    periods: dict[str, float] = field(init=False, repr=False)

    def __post_init__(self) -> None:
        if self.model is None:
            object.__setattr__(self, "model", no_model)
        self._check_parts()
        self._check_noise()
        self._check_names()
        written = {
            name: given if isinstance(given, Tolerance) else Tolerance(given)
            for name, given in self.tolerances.items()
        }
        for name, tolerance in written.items():
            tolerance.check(name)
        derived = {
            "context": _as_list(self.context),
            "series": _as_list(self.series),
            "noise": dict(self.noise or {}),
            "name": self.name or getattr(self.model, "__name__", "model"),
            "box": Box(self.parameters),
            "margins": {n: Margin.parse(t.size, f'tolerance "{n}"') for n, t in written.items()},
            "periods": {n: float(t.period) for n, t in written.items() if t.period},
        }
        for attribute, value in derived.items():
            object.__setattr__(self, attribute, value)

    def _check_parts(self) -> None:
        if not callable(self.model):
            raise InputError(f"model: expected a function of (params, case), got {self.model!r}.")
        for part in ("parameters", "tolerances"):
            if not isinstance(given := getattr(self, part), Mapping):
                raise InputError(f"{part}: got {given!r:.60}. Give a dict, by name.")
            for name in given:
                if not (isinstance(name, str) and name):
                    raise InputError(
                        f"{part}: got the name {name!r:.60}. Give each a name in text."
                    )
        for name, parameter in self.parameters.items():
            if not isinstance(parameter, Parameter):
                raise InputError(
                    f'parameter "{name}": got {parameter!r}. Write Parameter(lower, upper).'
                )
        free = sum(parameter.fixed is None for parameter in self.parameters.values())
        if not free:
            raise InputError("parameters: none is free, so there is nothing to fit. Free one.")
        limits.PARAMETERS.check(free, "parameters")
        limits.OUTPUTS.check(len(self.tolerances), "tolerances")
        if not self.tolerances:
            raise InputError("tolerances: none given. Name each output that may be a target.")

    def _check_noise(self) -> None:
        if not isinstance(self.noise or {}, Mapping):
            example = {next(iter(self.tolerances)): self.noise}
            raise InputError(
                f"noise: got {self.noise!r:.60}. Give it per output, as {example!r:.80}."
            )
        for name, noise in (self.noise or {}).items():
            if name not in self.tolerances:
                raise InputError(f'noise "{name}": no such output. Give it a tolerance too.')
            if not isinstance(noise, Real | str | None):
                raise InputError(
                    f'noise "{name}": got {noise!r:.60}. Give one number, "estimate", or the name '
                    "of a column of the cases that holds the error bars."
                )

    def _check_names(self) -> None:
        columns = [
            *RESULT_COLUMNS,
            *(name + suffix for name in self.parameters for suffix in SUFFIXES),
            *(f"{name}_fit" for name in self.tolerances),
        ]
        for name, count in Counter(columns).items():
            if count > 1:
                raise InputError(
                    f'"{name}" would name two columns of the result table. Rename the parameter.'
                )
        for column in (*_as_list(self.context), *_as_list(self.series), self.time):
            if column in self.tolerances:
                raise InputError(f'"{column}" is both an input and a target. Keep it as one.')


def _as_list(names: Sequence[str] | None) -> list[str]:
    return [names] if isinstance(names, str) else list(names or ())
