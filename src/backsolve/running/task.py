"""A call, packed for the journey to another process."""

import pickle
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, Self
from uuid import uuid4

from backsolve.errors import InputError, JobError


class CallLost(Exception):
    """The call crashed its process or ran out of time. The message says which."""


class Parcel:
    """A function, packed at most once. Lambdas and notebook functions travel too.

    A process that only hands a parcel on never opens it. One that calls it opens it once.
    """

    def __init__(self, function: Callable[..., Any] | None, label: str = "") -> None:
        self._function = function
        self.label = label or uuid4().hex
        self._packed = b""

    def __getstate__(self) -> dict[str, Any]:
        self.pack()
        return vars(self) | {"_function": None}

    @property
    def is_empty(self) -> bool:
        return self._function is None and not self._packed

    def pack(self) -> None:
        if self._function is not None and not self._packed:
            self._packed = _pack(self._function)

    def open(self) -> Callable[..., Any]:
        return _unpack(self.label, self._packed) if self._function is None else self._function


@dataclass(frozen=True, eq=False)
class Task:
    function: Parcel
    arguments: tuple[Any, ...]
    timeout: float | None

    def run(self) -> Any:
        return self.function.open()(*self.arguments)

    def with_label_only(self) -> Self:
        """For a process that has the function already, so that a large model travels once."""
        return replace(self, function=Parcel(None, self.function.label))


def _pack(function: object) -> bytes:
    import cloudpickle

    try:
        return bytes(cloudpickle.dumps(function))
    except Exception as error:
        raise InputError(
            f"the model cannot be sent to a worker process: {error}. Open files, locks and "
            "libraries inside the model, or move it to a module that can be imported."
        ) from error


_last_opened: dict[str, Any] = {}


def _unpack(label: str, packed: bytes) -> Any:
    if (function := _last_opened.get(label)) is not None:
        return function
    try:
        function = pickle.loads(packed)
    except Exception as error:
        raise JobError(
            f"a worker could not load the model: {type(error).__name__}: {error}. "
            "Workers need the same packages and files as the machine that starts the job."
        ) from error
    _last_opened.clear()
    _last_opened[label] = function
    return function
