"""Where calls run: in this process, in local workers, in the user's executor, or on Dask."""

import os
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Executor, Future, ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from math import inf
from numbers import Integral, Real
from typing import Any
from uuid import uuid4

from backsolve.errors import InputError
from backsolve.running.task import Parcel, Task


@dataclass
class Pool:
    """Calls one function. A future raises `CallLost` if its call crashed or ran out of time.

    capacity: how many calls can run at once just now.
    in_process: `submit` makes the call itself, before it returns.
    """

    function: Parcel
    timeout: float | None
    send: Callable[[Task], Future[Any]]
    capacity: Callable[[], int]
    in_process: bool = False

    def submit(self, *arguments: Any) -> Future[Any]:
        return self.send(Task(self.function, arguments, self.timeout))

    def map(self, *columns: Iterable[Any]) -> Iterator[Any]:
        """Results in order. In this process, each call waits until its result is wanted."""
        futures = (self.submit(*row) for row in zip(*columns, strict=True))
        return (future.result() for future in (futures if self.in_process else list(futures)))


@dataclass(frozen=True, kw_only=True)
class Placement:
    """The user's choice of where to run. `timeout` is in seconds, for one call."""

    workers: int = 1
    executor: Executor | None = None
    scheduler: str | None = None
    timeout: float | None = None

    def __post_init__(self) -> None:
        check_count("workers", self.workers)
        if self.timeout is not None and not (
            isinstance(self.timeout, Real) and 0 < self.timeout < inf
        ):
            raise InputError(
                f"timeout: got {self.timeout!r}. Give a positive number of seconds, or none."
            )
        if self.executor is not None and not hasattr(self.executor, "submit"):
            raise InputError(
                f"executor: got {self.executor!r}. Give a concurrent.futures.Executor "
                "or a Dask Client. A scheduler's address goes in scheduler=."
            )
        if self.executor is not None and self.scheduler is not None:
            raise InputError("executor and scheduler were both given. Keep one.")

    def settings(self) -> dict[str, Any]:
        executor = None if self.executor is None else type(self.executor).__name__
        return vars(self) | {"executor": executor}

    @contextmanager
    def open(self, function: Callable[..., Any], *, isolate: bool = False) -> Iterator[Pool]:
        """On leaving, calls in flight are killed and no process of ours remains.

        isolate: use a worker even where this process, or the executor's, would do.
        """
        pool = partial(Pool, Parcel(function), self.timeout)
        if self.scheduler is not None or type(self.executor).__module__.startswith("distributed"):
            from backsolve.running.cluster import Cluster

            with Cluster(self.scheduler, self.executor) as cluster:
                yield pool(cluster.send, cluster.capacity)
        elif self.executor is not None:
            size = getattr(self.executor, "_max_workers", None) or os.cpu_count() or 1
            with _as_guest(self.executor, isolate) as send:
                yield pool(send, lambda: self.workers if self.workers > 1 else size)
        elif self.workers > 1 or self.timeout is not None or isolate:
            with _local_workers(self.workers) as send:
                yield pool(send, lambda: self.workers)
        else:
            yield pool(_call_now, lambda: 1, in_process=True)


def check_count(name: str, value: object) -> None:
    if not isinstance(value, Integral) or isinstance(value, bool) or int(value) < 1:
        raise InputError(f"{name}: got {value!r}. Give a whole number of 1 or more.")


def _call_now(task: Task) -> Future[Any]:
    future: Future[Any] = Future()
    try:
        future.set_result(task.run())
    except Exception as error:
        future.set_exception(error)
    return future


@contextmanager
def _local_workers(count: int) -> Iterator[Callable[[Task], Future[Any]]]:
    from backsolve.running.crew import Crew

    crew = Crew(alone=count == 1)
    threads = ThreadPoolExecutor(count, thread_name_prefix="backsolve")
    try:
        yield lambda task: threads.submit(crew.call, task)
    finally:
        crew.dismiss()
        threads.shutdown(cancel_futures=True)


@contextmanager
def _as_guest(executor: Executor, isolate: bool) -> Iterator[Callable[[Task], Future[Any]]]:
    """Calls run in the executor's own threads or processes, unless they may crash or be killed."""
    from backsolve.running.guest import call_as_guest, dismiss_guest

    job = uuid4().hex
    unfinished: set[Future[Any]] = set()

    def send(task: Task) -> Future[Any]:
        if task.timeout is None and not isolate:
            future = executor.submit(Task.run, task)
        else:
            future = executor.submit(call_as_guest, job, task)
        unfinished.add(future)
        future.add_done_callback(unfinished.discard)
        return future

    try:
        yield send
    finally:
        for future in unfinished.copy():
            future.cancel()
        dismiss_guest(job)
