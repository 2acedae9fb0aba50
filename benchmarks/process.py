"""What one `backsolve` command costs, from the start of Python to its exit."""

import os
import subprocess
import sys
import time

COMMAND = [sys.executable, "-m", "backsolve"]
QUIET = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}


def cost_of(*arguments, env=None):
    """Wall seconds, CPU seconds and peak megabytes."""
    began = time.perf_counter()
    with subprocess.Popen([*COMMAND, *map(str, arguments)], env=env, **QUIET) as job:
        _, status, usage = os.wait4(job.pid, 0)
    assert status == 0, arguments
    return [time.perf_counter() - began, usage.ru_utime + usage.ru_stime, usage.ru_maxrss // 1024]
