"""The workers that one job has on one machine, lent to whichever thread has a call to make."""

import threading
from typing import Any

from backsolve.errors import JobError
from backsolve.running.task import CallLost, Task
from backsolve.running.worker import Worker


class Crew:
    def __init__(self, *, alone: bool = False) -> None:
        self._alone = alone
        self._lock = threading.Lock()
        self._idle: list[Worker] = []
        self._busy: set[Worker] = set()
        self._dismissed = False

    def call(self, task: Task) -> Any:
        with self._lock:
            if self._dismissed:
                raise CallLost("the job has ended")
            while self._idle and not self._idle[-1].is_alive():
                self._idle.pop().kill()
            worker = self._idle.pop() if self._idle else self._hire()
            self._busy.add(worker)
        try:
            return worker.call(task)
        finally:
            with self._lock:
                self._busy.discard(worker)
                self._idle.append(worker)

    def _hire(self) -> Worker:
        try:
            return Worker(alone=self._alone)
        except OSError as error:
            raise JobError(
                f"cannot start worker {len(self._busy) + 1}: {error.strerror or error}. "
                "Ask for fewer workers, or raise the limits that `ulimit -a` shows."
            ) from error

    def dismiss(self) -> None:
        with self._lock:
            self._dismissed = True
            for worker in (*self._busy, *self._idle):
                worker.kill()

    def let_idle_workers_go(self) -> None:
        with self._lock:
            while self._idle:
                self._idle.pop().kill()
