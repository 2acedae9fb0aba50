"""The runs that the planner remembers, as they came. Everything else is derived from them."""

from dataclasses import dataclass, field
from numbers import Real
from typing import Any

import numpy as np

from backsolve.arrays import Floats
from backsolve.calibration.case import Case
from backsolve.calibration.run import Run

MOST_CURVE_POINTS = 200
MOST_FACTS = 8
MOST_FAILURES = 200


@dataclass(eq=False)
class Setting:
    """What is known of a case before fitting. `facts` are its numbers, `axes` its curves' times."""

    number: int
    facts: Floats
    axes: dict[str, Floats] = field(default_factory=dict)


@dataclass(frozen=True, eq=False)
class Memory:
    setting: Setting
    place: Floats
    outputs: dict[str, Floats]


@dataclass(eq=False)
class Experience:
    """fact_names: the context, then other numeric columns, such as a dose, from the first case."""

    fact_names: list[str]
    time: str | None
    memories: list[Memory] = field(default_factory=list)
    failures: list[Floats] = field(default_factory=list)
    settings_seen: int = 0

    def setting(self, case: Case) -> Setting:
        if not self.settings_seen:
            # A blank in the first case may be a number in the others.
            others = [n for n, v in case.inputs.items() if v is None or isinstance(v, Real)]
            others = [name for name in others if name not in (*self.fact_names, "case")]
            self.fact_names = [*self.fact_names, *others[:MOST_FACTS]]
        values = [case.inputs.get(name) for name in self.fact_names]
        facts = np.array([value if _is_number(value) else np.nan for value in values], dtype=float)
        facts[: len(case.context)] = case.context
        self.settings_seen += 1
        return Setting(self.settings_seen, facts)

    def axis(self, case: Case, length: int) -> Floats:
        """The times of an output: an input of its length that increases, or else 0, 1, 2..."""
        for values in (case.inputs.get(self.time or ""), *case.inputs.values()):
            if length > 1 and _is_series(values, length):
                times = np.array(values, dtype=float)
                if np.isfinite(times).all() and (times[1:] > times[:-1]).all():
                    return times
        return np.arange(length, dtype=float)

    def remember(self, case: Case, setting: Setting, place: Floats, run: Run) -> Memory:
        outputs = {}
        for name, values in run.outputs.items():
            kept = thinned(len(values))
            if name not in setting.axes:
                setting.axes[name] = self.axis(case, len(values))[kept]
            times, values = setting.axes[name], values[kept]
            if len(times) == len(values) and (finite := np.isfinite(values)).any():
                whole = finite.all()
                outputs[name] = values if whole else np.interp(times, times[finite], values[finite])
        self.memories.append(memory := Memory(setting, place, outputs))
        return memory

    def remember_failure(self, place: Floats) -> None:
        self.failures = [*self.failures[1 - MOST_FAILURES :], place]


def thinned(length: int) -> slice:
    return slice(None, None, max(1, -(-length // MOST_CURVE_POINTS)))


def _is_series(values: Any, length: int) -> bool:
    if isinstance(values, np.ndarray):
        return values.shape == (length,) and values.dtype.kind in "fiu"
    return (
        isinstance(values, list | tuple) and len(values) == length and all(map(_is_number, values))
    )


def _is_number(value: object) -> bool:
    return isinstance(value, Real) and bool(np.isfinite(float(value)))
