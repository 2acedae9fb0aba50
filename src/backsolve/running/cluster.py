"""Calls on a Dask cluster.

Each runs in a child of the Dask worker. A crash then costs one call rather than the worker and
Dask's three retries, a hang can be killed, and a model that holds the GIL stops no heartbeat.
"""

from concurrent.futures import Future
from contextlib import suppress
from threading import Event, Thread
from typing import Any, Self
from uuid import uuid4

from backsolve.errors import InputError, JobError
from backsolve.running.guest import ParcelWanted, call_as_guest, dismiss_guest
from backsolve.running.progress import say
from backsolve.running.task import CallLost, Task

SECONDS_BETWEEN_HEAD_COUNTS = 1.0
SECONDS_TO_CONNECT = 10


class Cluster:
    """Give a scheduler's address, or else a Dask Client or its executor, which stay open."""

    def __init__(self, address: str | None, given: Any) -> None:
        self._is_ours = address is not None
        self._client = getattr(given, "_client", given) if address is None else _connect(address)
        self._options = getattr(given, "_kwargs", {}) | {"pure": False}
        self._job = uuid4().hex
        self._in_flight: set[Any] = set()
        self._threads, self._ended = -1, Event()

    def __enter__(self) -> Self:
        self._count_threads()
        Thread(target=self._keep_counting, daemon=True).start()
        return self

    def __exit__(self, *_: object) -> None:
        self._ended.set()
        if self._client.status == "running":
            with suppress(OSError):
                self._client.cancel(list(self._in_flight))
                self._client.run(dismiss_guest, self._job, on_error="ignore")
        if self._is_ours:
            with suppress(OSError):
                self._client.close(timeout=SECONDS_TO_CONNECT)

    def capacity(self) -> int:
        """Workers come and go, as a queueing system starts and ends them."""
        if self._client.status != "running":
            raise _scheduler_lost()
        return max(self._threads, 1)

    def _count_threads(self) -> None:
        """A scheduler that is slow to answer keeps its last count."""
        with suppress(Exception):  # Dask has no one class for a connection that is gone.
            threads = sum(self._client.nthreads(callback_timeout=SECONDS_TO_CONNECT).values())
            if threads == 0 and self._threads != 0:
                say("The Dask scheduler has no workers. Waiting for some to join.")
            self._threads = threads

    def _keep_counting(self) -> None:
        """In a thread, so that a busy scheduler does not hold up the driver."""
        while not self._ended.wait(SECONDS_BETWEEN_HEAD_COUNTS):
            self._count_threads()

    def send(self, task: Task) -> Future[Any]:
        """The function goes along only once a worker has answered that it lacks it."""
        task.function.pack()
        local: Future[Any] = Future()
        self._submit(task.with_label_only(), task, local)
        return local

    def _submit(self, sent: Task, whole: Task, local: Future[Any]) -> None:
        try:
            remote = self._client.submit(call_as_guest, self._job, sent, **self._options)
        except Exception as error:
            raise _scheduler_lost() from error
        self._in_flight.add(remote)
        remote.add_done_callback(lambda _: self._relay(remote, whole, local))

    def _relay(self, remote: Any, whole: Task, local: Future[Any]) -> None:
        from distributed import KilledWorker

        try:
            if isinstance(answer := remote.result(), ParcelWanted):
                self._submit(whole, whole, local)
            else:
                local.set_result(answer)
        except KilledWorker:
            local.set_exception(CallLost("every Dask worker that took this call died"))
        except BaseException as error:
            local.set_exception(
                _explained(error) if remote.status == "error" else _scheduler_lost()
            )
        self._in_flight.discard(remote)


def _explained(error: BaseException) -> BaseException:
    """The scheduler unpacks each task too, and reports a failure as the cause of a RuntimeError."""
    for cause in (error, error.__cause__):
        if isinstance(cause, ImportError):
            return JobError(
                f"the Dask cluster lacks a package: {cause}. "
                "Give the scheduler and its workers the same packages as this machine."
            )
    return error


def _scheduler_lost() -> JobError:
    return JobError("the Dask scheduler was lost. Start it, and run the same command again.")


def _connect(address: str) -> Any:
    try:
        from distributed import Client
    except ImportError:
        raise InputError('a scheduler needs Dask: pip install "backsolve[dask]".') from None
    try:
        return Client(address, timeout=SECONDS_TO_CONNECT, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(
            f'scheduler "{address}": cannot connect: {error}. '
            "Give the address that `dask scheduler` prints, such as tcp://127.0.0.1:8786."
        ) from error
