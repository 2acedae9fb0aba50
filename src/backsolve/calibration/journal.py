"""Every run of a job, on disk before anything is learned from it."""

import json
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import numpy as np

from backsolve.calibration.agents.base import Finding, Goal
from backsolve.calibration.results import Status
from backsolve.calibration.run import Run
from backsolve.calibration.search import Search
from backsolve.running.database import Database

JOURNAL_FILE = "journal.sqlite"
FORMAT = 1
SCHEMA = """
CREATE TABLE runs (
    id INTEGER PRIMARY KEY, case_name TEXT, case_key TEXT, episode TEXT,
    parameters TEXT, point TEXT, outputs TEXT, curves BLOB, failure TEXT, seconds REAL
);
CREATE TABLE endings (
    id INTEGER PRIMARY KEY, case_name TEXT, case_key TEXT, after_run INTEGER,
    status TEXT, runs INTEGER, goal TEXT, budget INTEGER, finding TEXT
)
"""
RUN_COLUMNS = "point, outputs, curves, failure, seconds"
SECONDS_WORTH_WAITING_FOR_THE_DISK = 0.2
RUNS_READ_AT_ONCE = 200


@dataclass(frozen=True)
class Ending:
    """How a case ended. In `found`, runs are numbered from 0 within the case."""

    status: Status
    runs: int
    goal: Goal
    budget: int
    found: dict[str, Any] | None

    @classmethod
    def of(
        cls, runs: list[Run], status: Status, finding: Finding | None, goal: Goal, budget: int
    ) -> Self:
        found = finding and {
            "best": _number_of(finding.best, runs),
            "rivals": [_number_of(rival, runs) for rival in finding.rivals],
            "low": finding.low.tolist(),
            "high": finding.high.tolist(),
            "undetermined": finding.undetermined.tolist(),
        }
        return cls(status, len(runs), goal, budget, found or None)

    def finding(self, runs: list[Run]) -> Finding | None:
        if self.found is None:
            return None
        return Finding(
            runs[self.found["best"]],
            np.array(self.found["low"], dtype=float),
            np.array(self.found["high"], dtype=float),
            np.array(self.found["undetermined"], dtype=bool),
            tuple(runs[number] for number in self.found["rivals"]),
        )


class Journal:
    """Rows are only ever added."""

    def __init__(self, folder: Path) -> None:
        self.path = folder / JOURNAL_FILE
        self._database = Database(self.path, SCHEMA, FORMAT)

    def close(self) -> None:
        self._database.close()

    def successes(self) -> int:
        return int(self._database.execute("SELECT count(*) FROM runs WHERE failure = ''")[0][0])

    def add_run(self, search: Search, run: Run, parameters: dict[str, float]) -> None:
        outputs = {
            name: values.item() if len(values) == 1 else {"length": len(values)}
            for name, values in run.outputs.items()
        }
        curves = b"".join(v.astype("<f8").tobytes() for v in run.outputs.values() if len(v) != 1)
        self._database.outlast_power_cuts(run.seconds > SECONDS_WORTH_WAITING_FOR_THE_DISK)
        self._database.execute(
            f"INSERT INTO runs (case_name, case_key, episode, parameters, {RUN_COLUMNS}) "
            "VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)",
            (
                *(search.case.name, search.key, search.label),
                *map(json.dumps, (parameters, run.point.tolist(), outputs)),
                *(curves, run.failure, run.seconds),
            ),
        )

    def add_ending(self, search: Search, ending: Ending) -> None:
        self._database.execute(
            "INSERT INTO endings (case_name, case_key, after_run, status, runs, goal, budget, "
            "finding) VALUES (?, ?, (SELECT ifnull(max(id), 0) FROM runs), ?, ?, ?, ?, ?)",
            (
                *(search.case.name, search.key, ending.status, ending.runs),
                *(ending.goal, ending.budget, json.dumps(ending.found)),
            ),
        )

    def history(
        self, keys: Collection[str], stands: Callable[[Ending], bool]
    ) -> Iterator[tuple[str, Run | Ending]]:
        """These cases' runs in order, and each one's last ending if it `stands`."""
        endings: dict[int, list[tuple[str, Ending]]] = {}
        for key, after_run, status, runs, goal, budget, found in self._database.execute(
            "SELECT case_key, after_run, status, runs, goal, budget, finding FROM endings "
            "JOIN (SELECT max(id) AS id FROM endings GROUP BY case_key) USING (id) "
            "JOIN (SELECT case_key, count(*) AS runs FROM runs GROUP BY case_key) "
            "USING (case_key, runs) ORDER BY id"
        ):
            ending = Ending(status, runs, goal, budget, json.loads(found))
            if key in keys and stands(ending):
                endings.setdefault(after_run, []).append((key, ending))
        for number, key, _, *columns in self._rows():
            if key in keys:
                yield key, _run(*columns)
            yield from endings.get(number, ())

    def training_runs(self) -> Iterator[tuple[str, str, Run]]:
        return ((key, label, _run(*columns)) for _, key, label, *columns in self._rows())

    def _rows(self) -> Iterator[tuple[Any, ...]]:
        last = 0
        while rows := self._database.execute(
            f"SELECT id, case_key, episode, {RUN_COLUMNS} FROM runs "
            "WHERE id > ? ORDER BY id LIMIT ?",
            (last, RUNS_READ_AT_ONCE),
        ):
            yield from rows
            last = rows[-1][0]


def _number_of(run: Run, runs: list[Run]) -> int:
    """An agent may hand back a copy of the run that it heard."""
    if run in runs:
        return runs.index(run)
    return [not r.failure and np.array_equal(r.point, run.point) for r in runs].index(True)


def _run(point: str, outputs: str, curves: bytes, failure: str, seconds: float) -> Run:
    arrays, rest = {}, np.frombuffer(curves, dtype="<f8").astype(float)
    for name, value in json.loads(outputs).items():
        if isinstance(value, dict):
            arrays[name], rest = np.split(rest, [value["length"]])
        else:
            arrays[name] = np.array([value], dtype=float)
    return Run(np.array(json.loads(point), dtype=float), arrays, failure, seconds)
