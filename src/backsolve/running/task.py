"""A call, packed for the journey to another process."""

import pickle
from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache
from typing import Any
from uuid import uuid4

from backsolve.errors import InputError, JobError


class CallLost(Exception):
    """The call crashed its process or ran out of time. The message says which."""


class Parcel:
    """A function, packed at most once. Lambdas and notebook functions travel too.

    A process that only hands a parcel on never opens it. One that calls it opens it once.
    """

    def __init__(self, function: Callable[..., Any]) -> None:
        self._function: Callable[..., Any] | None = function
        self._label = uuid4().hex
        self._packed = b""

    def __getstate__(self) -> dict[str, Any]:
        self.pack()
        return vars(self) | {"_function": None}

    def pack(self) -> None:
        self._packed = self._packed or _pack(self._function)

    def open(self) -> Callable[..., Any]:
        return _unpack(self._label, self._packed) if self._function is None else self._function


@dataclass(frozen=True, eq=False)
class Task:
    function: Parcel
    arguments: tuple[Any, ...]
    timeout: float | None

    def run(self) -> Any:
        return self.function.open()(*self.arguments)


def _pack(function: object) -> bytes:
    import cloudpickle

    try:
        return bytes(cloudpickle.dumps(function))
    except Exception as error:
        raise InputError(
            f"the model cannot be sent to a worker process: {error}. Open files, locks and "
            "libraries inside the model, or move it to a module that can be imported."
        ) from error


@lru_cache(maxsize=2)
def _unpack(label: str, packed: bytes) -> Any:
    try:
        return pickle.loads(packed)
    except Exception as error:
        raise JobError(
            f"a worker could not load the model: {type(error).__name__}: {error}. "
            "Workers need the same packages and files as the machine that starts the job."
        ) from error
