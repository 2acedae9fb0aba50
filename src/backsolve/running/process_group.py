"""Processes that end together, and do not outlive the one that started them.

This file also runs as a script, so it imports nothing from the package.
"""

import os
import shutil
import signal
import subprocess
import sys
import tempfile
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import Self
from uuid import uuid4

import psutil

# The keeper leads the group and waits on a pipe, which closes when its owner dies, even by SIGKILL.
KEEPER = 'trap "" HUP INT TERM; read line; "$0" -P "$1" "$2"; kill -s KILL 0'
# The environment variable that tells a member of a group where its scratch folder is.
SCRATCH = "BACKSOLVE_SCRATCH"


class ProcessGroup:
    """`id` is the group for children to join. Windows has none; there only trees are killed.

    scratch: a folder that members may make, and that is removed when they are killed.
    """

    def __init__(self) -> None:
        self.id: int | None = None
        self.scratch = str(Path(tempfile.gettempdir(), f"backsolve-{uuid4().hex}"))
        self._keeper: subprocess.Popen[bytes] | None = None
        if os.name == "posix":
            self._keeper = subprocess.Popen(
                ["/bin/sh", "-c", KEEPER, sys.executable, __file__, self.scratch],
                stdin=subprocess.PIPE,
                stdout=subprocess.DEVNULL,
                stderr=subprocess.DEVNULL,
                process_group=0,
            )
            self.id = self._keeper.pid

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.kill()

    def kill(self, root: int | None = None) -> None:
        """Kill the group, and the living process `root` with all that descend from it."""
        keeper, self._keeper = self._keeper, None
        if root is not None:
            _kill_trees([root])
        if keeper:
            with keeper, suppress(OSError):
                os.killpg(keeper.pid, signal.SIGKILL)
        shutil.rmtree(self.scratch, ignore_errors=True)


def temporary_folder() -> tempfile.TemporaryDirectory[str]:
    """In a worker, one that does not outlast a crash or a timeout."""
    if scratch := os.environ.get(SCRATCH):
        Path(scratch).mkdir(mode=0o700, exist_ok=True)
    return tempfile.TemporaryDirectory(dir=scratch, ignore_cleanup_errors=True)


def describe_exit(code: int | None) -> str:
    with suppress(ValueError):
        return f"signal {signal.Signals(-(code or 0)).name}"
    return f"exit code {code}"


def _kill_trees(roots: Iterable[int]) -> None:
    """Launchers such as mpirun move their children to other groups, so those are killed too."""
    doomed = []
    for root in roots:
        with suppress(psutil.Error):
            doomed += [top := psutil.Process(root), *top.children(recursive=True)]
    for process in doomed:
        with suppress(psutil.Error, OSError):
            if os.name == "posix" and (group := os.getpgid(process.pid)) != os.getpgrp():
                os.killpg(group, signal.SIGKILL)
            process.kill()


def _kill_the_rest_of_my_group() -> None:
    members = []
    for pid in set(psutil.pids()) - {os.getpid(), os.getpgrp()}:
        with suppress(OSError):
            if os.getpgid(pid) == os.getpgrp():
                members.append(pid)
    _kill_trees(members)


if __name__ == "__main__":
    _kill_the_rest_of_my_group()
    shutil.rmtree(sys.argv[1], ignore_errors=True)
