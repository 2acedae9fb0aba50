"""The keys of a problem file, and their types."""

import tomllib
from difflib import get_close_matches
from pathlib import Path
from typing import Annotated, Any

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, ValidationError

from backsolve.errors import InputError
from backsolve.tables.text import read_text

Positive = Annotated[float, Field(gt=0, allow_inf_nan=False)]
Names = Annotated[list[str], BeforeValidator(lambda v: [v] if isinstance(v, str) else v)]


class Keys(BaseModel):
    model_config = ConfigDict(extra="forbid", strict=True)

    def given(self) -> dict[str, Any]:
        return {key: getattr(self, key) for key in self.model_fields_set}


class ParameterKeys(Keys):
    lower: float | None = None
    upper: float | None = None
    log: bool = False
    start: float | None = None
    step: float | None = None
    fixed: float | None = None
    prior: Annotated[list[float], Field(min_length=2, max_length=2)] | None = None
    unit: str = ""


class ToleranceKeys(Keys):
    size: Any
    period: Positive | None = None


class OutputKeys(Keys):
    file: str | None = None
    key: str | None = None
    column: str | None = None
    pattern: str | None = None
    index: int | None = None
    all: bool = False
    time: str | None = None


def _bounds_as_table(value: Any) -> Any:
    match value:
        case [lower, upper] if not (isinstance(lower, str) and isinstance(upper, str)):
            return {"lower": lower, "upper": upper}
        case dict():
            return value
    raise ValueError("write [lower, upper], { lower = ..., upper = ... } or { fixed = ... }")


def _size_as_table(value: Any) -> Any:
    if isinstance(value, list):
        raise ValueError('write a number, "5%", or { size = ..., period = ... }')
    return value if isinstance(value, dict) else {"size": value}


def _argument_list(value: Any) -> Any:
    if not isinstance(value, list) or not value:
        raise ValueError('write a list such as ["./simulate", "input.json"]; no shell is used')
    return [str(item) if type(item) in (int, float) else item for item in value]


class CommandKeys(Keys):
    run: Annotated[list[str], BeforeValidator(_argument_list)]
    templates: dict[str, str] = {}
    files: Names = []
    output: str = "output.json"
    outputs: dict[str, OutputKeys] = {}


class FmuKeys(Keys):
    file: str
    start_time: float | None = None
    stop_time: float | None = None
    step: Positive | None = None
    final: Names = []
    variables: dict[str, str] = {}
    values: dict[str, Any] = {}


class ProblemKeys(Keys):
    model: str | None = None
    command: CommandKeys | None = None
    fmu: FmuKeys | None = None
    free: Names | None = None
    parameters: dict[str, Annotated[ParameterKeys, BeforeValidator(_bounds_as_table)]] = {}
    tolerances: dict[str, Annotated[ToleranceKeys, BeforeValidator(_size_as_table)]] = {}
    noise: dict[str, Any] = {}
    context: Names = []
    time: str | None = None
    series: Names = []
    id: str | None = None
    columns: dict[str, str] = {}


def read_keys(path: Path) -> ProblemKeys:
    try:
        return ProblemKeys.model_validate(tomllib.loads(read_text(path)))
    except tomllib.TOMLDecodeError as error:
        raise InputError(f"{path}: not valid TOML: {error}.") from None
    except ValidationError as error:
        raise InputError("\n".join(f"{path}: {_plainly(e)}" for e in error.errors()[:5])) from None


def suggestion(name: str, known: Any) -> str:
    close = get_close_matches(name, list(known), n=1)
    return f'Did you mean "{close[0]}"?' if close else f"Use one of {', '.join(list(known)[:40])}."


def _plainly(error: Any) -> str:
    *within, last = place = [str(part) for part in error["loc"]]
    key = f'key "{".".join(place)}"'
    if error["type"] == "missing":
        return f"{key} is missing. Add it."
    # In TOML a key belongs to the section above it, which is easy to forget.
    if len(within) == 1 and last in ("context", "series", "free", "time", "id", "model"):
        return f'{key} is out of place. Put "{last}" above the first [section].'
    if error["type"] != "extra_forbidden":
        return f"{key}: got {error['input']!r:.60}; {error['msg'].removeprefix('Value error, ')}."
    sections: dict[tuple[str, ...], type[Keys]] = {
        (): ProblemKeys,
        ("parameters",): ParameterKeys,
        ("tolerances",): ToleranceKeys,
        ("command",): CommandKeys if len(within) == 1 else OutputKeys,
        ("fmu",): FmuKeys,
    }
    return f"{key} is unknown. {suggestion(last, sections[tuple(within[:1])].model_fields)}"
