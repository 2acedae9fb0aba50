"""Importing this makes Backsolve say so when it compiles kernels. Cached ones raise no event."""

from numba.core import event

from backsolve.running.progress import say

NOTICE = "Compiling numerical kernels. This takes up to a minute, and only the first time."


class _Announcer(event.Listener):
    said = False

    def on_start(self, compilation: event.Event) -> None:
        module = compilation.data["dispatcher"].py_func.__module__ or ""
        if module.startswith("backsolve.") and not self.said:
            self.said = True
            say(NOTICE)

    def on_end(self, compilation: event.Event) -> None:
        pass


event.register("numba:compile", _Announcer())
