"""A job's calls inside someone else's executor, which may never hear that the job has ended."""

import threading
from dataclasses import dataclass, field, replace
from typing import Any

from backsolve.running.crew import Crew
from backsolve.running.task import Parcel, Task

IDLE_SECONDS = 15.0


class ParcelWanted:
    """The answer to a task that came with only the label of a function that is not here."""


@dataclass
class _Guest:
    """What one job holds in this process. It lets go of all of it when idle."""

    crew: Crew = field(default_factory=Crew)
    parcel: Parcel | None = None
    timer: threading.Timer | None = None

    def call(self, task: Task) -> Any:
        self.stop_timer()
        try:
            if not task.function.is_empty:
                self.parcel = task.function
            elif parcel := self.parcel:
                task = replace(task, function=parcel)
            else:
                return ParcelWanted()
            return self.crew.call(task)
        finally:
            self.timer = timer = threading.Timer(IDLE_SECONDS, self.let_go)
            timer.daemon = True
            timer.start()

    def let_go(self) -> None:
        self.parcel = None
        self.crew.let_idle_workers_go()

    def stop_timer(self) -> None:
        if timer := self.timer:
            timer.cancel()


_guests: dict[str, _Guest] = {}


def call_as_guest(job: str, task: Task) -> Any:
    return _guests.setdefault(job, _Guest()).call(task)


def dismiss_guest(job: str) -> None:
    guest = _guests.setdefault(job, _Guest())
    guest.crew.dismiss()
    guest.stop_timer()
    guest.let_go()
