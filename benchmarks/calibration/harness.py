"""What the calibration benchmarks share: counting runs, and sparing the peers a second effort."""

import json
import os
from collections.abc import Callable
from dataclasses import replace
from hashlib import sha256
from pathlib import Path

from backsolve import Problem
from benchmarks import pages
from benchmarks.calibration import peers


class Counted:
    """A problem whose model notes every call, as (parameters, case)."""

    def __init__(self, problem: Problem):
        self.calls: list[tuple[dict, dict]] = []
        self._model = problem.model
        self.problem = replace(problem, model=self._run)

    def _run(self, params, case):
        self.calls.append((params, case))
        return self._model(params, case)


def cached(key: object, compute: Callable):
    """`compute()`, kept as JSON in the folder that BACKSOLVE_PEER_CACHE names, if it is set.

    `key` must describe the inputs in full. A change to the peers empties the cache.
    """
    if not (folder := os.environ.get("BACKSOLVE_PEER_CACHE")):
        return compute()
    digest = sha256(repr(key).encode() + Path(peers.__file__).read_bytes()).hexdigest()
    path = Path(folder, f"{digest[:24]}.json")
    if not path.exists():
        result = json.dumps(compute())
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(result)
    return json.loads(path.read_text())


def show(slot: str, text: str, *, publish: bool) -> None:
    """Only a benchmark run in full, with its default settings, goes into the manual."""
    if publish:
        pages.publish(slot, text)
    else:
        print(f"\n{slot}\n{text}", flush=True)
