"""Say how a job is going, on stderr."""

import sys
from time import monotonic
from typing import TYPE_CHECKING, Self

if TYPE_CHECKING:
    import rich.progress

SECONDS_BETWEEN_LOG_LINES = 30.0


def printable(text: str) -> str:
    """Text in which nothing steers a terminal."""
    return "".join(c if c.isprintable() or c == "\n" else ascii(c)[1:-1] for c in text)


def say(text: str) -> None:
    print(printable(text), file=sys.stderr, flush=True)


class Progress:
    """A bar in a terminal; elsewhere a plain line now and then, so that logs stay readable.

    `total` may be None if it is not known.
    """

    def __init__(self, title: str, total: int | None, *, show: bool = True) -> None:
        self.title, self.total, self.done = printable(title), total, 0
        self._show = show
        self._bar: rich.progress.Progress | None = None
        self._logged = monotonic()

    def __enter__(self) -> Self:
        if self._show and sys.stderr.isatty():
            self._bar = _terminal_bar()
            self._task = self._bar.add_task(self.title, total=self.total, note="")
            self._bar.start()
        return self

    def __exit__(self, *_: object) -> None:
        if self._bar:
            self._bar.stop()

    def update(self, done: int, note: str = "") -> None:
        self.done = done
        if self._bar:
            self._bar.update(self._task, completed=done, note=printable(note))
        elif self._show and monotonic() - self._logged > SECONDS_BETWEEN_LOG_LINES:
            self._logged = monotonic()
            say(f"{self.title}: {done}/{self.total or '?'} {note}")

    def advance(self, note: str = "") -> None:
        self.update(self.done + 1, note)


def _terminal_bar() -> "rich.progress.Progress":
    from rich import progress
    from rich.console import Console

    return progress.Progress(
        progress.TextColumn("{task.description}", markup=False),
        progress.BarColumn(bar_width=24),
        progress.MofNCompleteColumn(),
        progress.TimeElapsedColumn(),
        progress.TextColumn("{task.fields[note]}", markup=False),
        console=Console(stderr=True),
        redirect_stdout=False,
        refresh_per_second=5,
    )
