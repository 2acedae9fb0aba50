"""A Functional Mock-up Unit as the model, through FMPy."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any, ClassVar

import numpy as np

from backsolve.calibration.simulators.base import Simulator, resampled
from backsolve.calibration.simulators.fmu_steps import StallGuard, stop_and_step
from backsolve.errors import InputError
from backsolve.running.process_group import temporary_folder
from backsolve.running.provenance import digest, file_digest

REALS = ("Real", "Float32", "Float64")


@dataclass(frozen=True)
class Fmu(Simulator):
    """outputs: curves at the case's `time` if there is one, and otherwise final values.

    final: outputs that are final values all the same.
    variables: the FMU's name for each of ours that differs.
    values: fixed start values, by the FMU's names.
    """

    needs_worker: ClassVar[bool] = True

    file: Path
    outputs: list[str]
    time: str | None = None
    final: list[str] = field(default_factory=list)
    variables: Mapping[str, str] = field(default_factory=dict)
    values: Mapping[str, Any] = field(default_factory=dict)
    start_time: float | None = None
    stop_time: float | None = None
    step: float | None = None

    def fingerprint(self) -> str:
        settings = (self.final, self.variables, self.values, self.start_time, self.stop_time)
        return digest(file_digest(self.file), repr((*settings, self.step)))

    @cached_property
    def description(self) -> Any:
        try:
            from fmpy import read_model_description
        except ImportError:
            raise InputError('an FMU needs FMPy: pip install "backsolve[fmu]".') from None
        try:
            return read_model_description(str(self.file))
        except Exception as error:  # FMPy raises plain Exceptions.
            raise InputError(f"{self.file.name} is not a readable FMU: {error}") from error

    @cached_property
    def declared(self) -> dict[str, Any]:
        """The FMU's variables, by its own names."""
        return {variable.name: variable for variable in self.description.modelVariables}

    def variable(self, name: str) -> str:
        return self.variables.get(name, name)

    def takes_start_value(self, variable: str) -> bool:
        from fmpy import simulation

        if (found := self.declared.get(variable)) is None:
            return False
        if self.description.fmiVersion == "1.0":
            return bool(simulation.has_start_value(found))
        ways = (simulation.settable_in_instantiated, simulation.settable_in_initialization_mode)
        return any(is_settable(found) for is_settable in ways)

    def takes_signal(self, variable: str) -> bool:
        """FMPy ignores any other signal without a word."""
        found = self.declared.get(variable)
        return found is not None and (found.causality == "input" or found.variability == "tunable")

    @contextmanager
    def attempt(
        self, params: dict[str, float], case: dict[str, Any]
    ) -> Iterator[Mapping[str, Any]]:
        from fmpy import extract, simulate_fmu

        times = case.get(self.time or "")
        known = {self.variable(name): value for name, value in case.items() if name != self.time}
        signals = {n: v for n, v in known.items() if np.ndim(v) and self.takes_signal(n)}
        stop, step = stop_and_step(
            self.description, times, self.start_time, self.stop_time, self.step
        )
        with temporary_folder() as unpacked:
            extract(str(self.file), unpacked)
            result = simulate_fmu(
                unpacked,
                model_description=self.description,
                start_time=self.start_time,
                stop_time=stop,
                output_interval=step,
                start_values=self._start_values(params, known),
                input=_signal_table(times, signals) if signals else None,
                output=[self.variable(name) for name in self.outputs],
                step_finished=StallGuard(),
                remote_platform=None,
            )
        yield {name: self._output(name, result, times) for name in self.outputs}

    def _output(self, name: str, result: Any, times: Any) -> Any:
        values = result[self.variable(name)]
        if times is None or name in self.final:
            return values[-1]
        return resampled(result["time"], values, times)

    def _start_values(self, params: dict[str, float], known: dict[str, Any]) -> dict[str, Any]:
        values = dict(self.values)
        for name, value in known.items():
            is_given = not np.ndim(value) and value is not None and value == value
            if is_given and self.takes_start_value(name):
                values[name] = value
        for name, value in params.items():
            variable = self.declared[self.variable(name)]
            # FMPy would cut 2.999 down to 2.
            values[variable.name] = value if variable.type in REALS else round(value)
        return values


def _signal_table(times: Any, signals: Mapping[str, Any]) -> Any:
    columns = [np.asarray(column, dtype=float) for column in (times, *signals.values())]
    return np.rec.fromarrays(columns, dtype=[(name, float) for name in ("time", *signals)])
