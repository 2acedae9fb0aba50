"""One process that runs calls, and that may crash or be killed without harm to any other.

A pool of processes breaks as a whole when one of them dies, so each worker stands alone.
"""

import multiprocessing
import os
import pickle
import sys
import threading
import traceback
from contextlib import suppress
from math import inf
from multiprocessing.connection import Connection, wait
from typing import Any

import cloudpickle
from loky.backend.process import LokyProcess

from backsolve.running.process_group import SCRATCH, ProcessGroup, describe_exit
from backsolve.running.task import CallLost, Task

THREAD_LIMITS = (
    "OMP_NUM_THREADS",
    "OPENBLAS_NUM_THREADS",
    "MKL_NUM_THREADS",
    "VECLIB_MAXIMUM_THREADS",
    "NUMBA_NUM_THREADS",
)
LONGEST_WAIT = 2_000_000.0  # Seconds. The system call takes milliseconds as a 32-bit integer.
# Starting a process reaps any other that has ended, which would take the exit code from a join.
_reaping = threading.Lock()


class Worker:
    """`alone`: there are no other workers, so libraries may use every core."""

    def __init__(self, *, alone: bool = False) -> None:
        self._group = ProcessGroup()
        self._holds = ""
        self._pipe, far_end = multiprocessing.Pipe()
        limits = {} if alone else {name: os.environ.get(name, "1") for name in THREAD_LIMITS}
        environment = limits | {SCRATCH: self._group.scratch}
        self._process = LokyProcess(
            target=_serve, args=(far_end, self._group.id), daemon=True, env=environment
        )
        with _reaping, far_end:
            # Dask's workers are daemons, which may not have children lest these be orphaned.
            # Ours cannot be.
            me = multiprocessing.current_process()
            was_daemon, me.daemon = me.daemon, False
            try:
                self._process.start()
            finally:
                me.daemon = was_daemon

    def is_alive(self) -> bool:
        with _reaping:
            return self._process.is_alive()

    def call(self, task: Task) -> Any:
        """The time allowed starts once the worker has loaded the function."""
        if task.function.label == self._holds:
            task = task.with_label_only()
        message = cloudpickle.dumps(task)
        with suppress(OSError):  # A dead worker is told apart below.
            self._pipe.send_bytes(message)
        _, error = self._receive(None)
        if error is None:
            self._holds = task.function.label
            result, error = self._receive(task.timeout)
        if error:
            raise error
        return result

    def kill(self) -> None:
        with _reaping:
            self._group.kill(self._process.pid if self._process.is_alive() else None)
            self._process.join()

    def _receive(self, timeout: float | None) -> Any:
        ends: list[Any] = [self._pipe, self._process.sentinel]
        left = inf if timeout is None else timeout
        while not (ready := wait(ends, min(left, LONGEST_WAIT))) and left > LONGEST_WAIT:
            left -= LONGEST_WAIT
        with suppress(EOFError, OSError):
            if self._pipe in ready:
                return pickle.loads(self._pipe.recv_bytes())
        self.kill()
        if not ready:
            raise CallLost(f"timed out after {timeout:g} s")
        raise CallLost(f"crashed its process with {describe_exit(self._process.exitcode)}")


def _serve(pipe: Connection, group: int | None) -> None:
    if group is not None:
        os.setpgid(0, group)
        # What the model starts must not hold the pipe open after a crash.
        os.set_inheritable(pipe.fileno(), False)
        os.register_at_fork(after_in_child=pipe.close)
    multiprocessing.current_process().daemon = False  # The model may start processes too.
    with suppress(EOFError, ConnectionError):
        while True:
            _answer(pipe, pipe.recv_bytes())


def _answer(pipe: Connection, message: bytes) -> None:
    try:
        task = pickle.loads(message)
        task.function.open()
        pipe.send((None, None))
        reply = cloudpickle.dumps((task.run(), None))
    except Exception as error:
        error.add_note(traceback.format_exc())
        reply = cloudpickle.dumps((None, error))
    sys.stdout.flush()  # Workers end by being killed.
    pipe.send_bytes(reply)
