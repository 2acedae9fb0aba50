"""A model named as ``file.py:name``."""

import sys
import traceback
from collections.abc import Mapping
from contextlib import nullcontext
from importlib.util import module_from_spec, spec_from_file_location
from pathlib import Path
from typing import Any

from backsolve.calibration.problem import Problem
from backsolve.calibration.simulators.base import Simulator
from backsolve.calibration.simulators.source_hash import source_hash
from backsolve.errors import InputError
from backsolve.running.provenance import digest


class PythonFile(Simulator):
    """`found` is the Problem or function of that name.

    It travels to workers as the file's text, so they need neither the file nor a picklable model,
    and an edit during a job does not reach them.
    """

    def __init__(self, path: Path, name: str, source: bytes | None = None) -> None:
        self.path, self.name = path.absolute(), name
        try:
            self.source = path.read_bytes() if source is None else source
        except OSError as error:
            raise InputError(f"{path}: {error.strerror}.") from None
        self.found = self._find(self._execute())
        self.function = self.found.model if isinstance(self.found, Problem) else self.found

    def __reduce__(self) -> tuple[Any, ...]:
        return PythonFile, (self.path, self.name, self.source)

    def attempt(
        self, params: dict[str, float], case: dict[str, Any]
    ) -> nullcontext[Mapping[str, Any]]:
        return nullcontext(self.function(params, case))

    def fingerprint(self) -> str:
        return source_hash(self.function)

    def _execute(self) -> dict[str, Any]:
        # The suffix keeps two files called model.py apart.
        module_name = f"{self.path.stem.replace('.', '_')}_{digest(str(self.path))[:8]}"
        spec = spec_from_file_location(module_name, self.path)
        assert spec is not None
        module = sys.modules[module_name] = module_from_spec(spec)
        if str(self.path.parent) not in sys.path:
            sys.path.insert(0, str(self.path.parent))
        try:
            exec(compile(self.source, self.path, "exec", dont_inherit=True), vars(module))
        except (Exception, SystemExit) as error:
            frames = traceback.extract_tb(error.__traceback__)
            lines = [f", line {f.lineno}" for f in frames if f.filename == str(self.path)]
            kind = "" if isinstance(error, InputError) else f"{type(error).__name__}: "
            raise InputError(f"{self.path.name}{''.join(lines[-1:])}: {kind}{error}") from error
        return vars(module)

    def _find(self, namespace: dict[str, Any]) -> Any:
        found = namespace.get(self.name)
        if isinstance(found, Problem) or callable(found):
            return found
        problems = [name for name, value in namespace.items() if isinstance(value, Problem)]
        hint = f"Write {self.path.name}:{problems[0]}." if problems else "Define one there."
        wanted = f' called "{self.name}"' if self.name else " was named"
        raise InputError(f"{self.path.name}: no Problem or function{wanted}. {hint}")
