"""Every run of a job, on disk before anything is learned from it."""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import numpy as np

from backsolve.calibration.agents.base import Finding, Goal
from backsolve.calibration.results import Status
from backsolve.calibration.run import Run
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
);
CREATE TABLE checkpoints (
    id INTEGER PRIMARY KEY, after_ending INTEGER, premise TEXT, sha256 TEXT
)
"""
RUN_COLUMNS = "point, outputs, curves, failure, seconds"
SECONDS_WORTH_WAITING_FOR_THE_DISK = 0.2
RUNS_READ_AT_ONCE = 200


@dataclass(frozen=True)
class Ending:
    """How a case ended. In `found`, runs are numbered from 0 within the case.

    number, after_run: its place among the journal's endings and runs, once it is there.
    """

    status: Status
    runs: int
    goal: Goal
    budget: int
    found: dict[str, Any] | None
    number: int = 0
    after_run: int = 0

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

    def add_run(
        self, case: str, key: str, episode: str, run: Run, parameters: dict[str, float]
    ) -> None:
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
                *(case, key, episode),
                *map(json.dumps, (parameters, run.point.tolist(), outputs)),
                *(curves, run.failure, run.seconds),
            ),
        )

    def add_ending(self, case: str, key: str, ending: Ending) -> None:
        self._database.execute(
            "INSERT INTO endings (case_name, case_key, after_run, status, runs, goal, budget, "
            "finding) VALUES (?, ?, (SELECT ifnull(max(id), 0) FROM runs), ?, ?, ?, ?, ?)",
            (
                *(case, key, ending.status, ending.runs),
                *(ending.goal, ending.budget, json.dumps(ending.found)),
            ),
        )

    def add_checkpoint(self, premise: str, sha256: str) -> None:
        self._database.execute(
            "INSERT INTO checkpoints (after_ending, premise, sha256) "
            "VALUES ((SELECT ifnull(max(id), 0) FROM endings), ?, ?)",
            (premise, sha256),
        )

    def checkpoint(self, premise: str, sha256: str) -> int | None:
        """The number of the last ending that the agent file with this hash had seen."""
        [(after_ending,)] = self._database.execute(
            "SELECT max(after_ending) FROM checkpoints WHERE premise = ? AND sha256 = ?",
            (premise, sha256),
        )
        return after_ending

    def endings(self) -> dict[str, Ending]:
        """By case key and in order, each case's last ending, unless it has had more runs since."""
        rows = self._database.execute(
            "SELECT case_key, status, runs, goal, budget, finding, id, after_run FROM endings "
            "JOIN (SELECT max(id) AS id FROM endings GROUP BY case_key) USING (id) "
            "JOIN (SELECT case_key, count(*) AS runs FROM runs GROUP BY case_key) "
            "USING (case_key, runs) ORDER BY id"
        )
        return {
            key: Ending(status, runs, goal, budget, json.loads(found), *place)
            for key, status, runs, goal, budget, found, *place in rows
        }

    def keys_ended_by(self, ending: int) -> set[str]:
        rows = self._database.execute("SELECT case_key FROM endings WHERE id <= ?", (ending,))
        return {key for (key,) in rows}

    def runs(self) -> Iterator[tuple[int, str, str, Run]]:
        """In order: each run's number, case key and episode, and the run."""
        number = 0
        while rows := self._database.execute(
            f"SELECT id, case_key, episode, {RUN_COLUMNS} FROM runs "
            "WHERE id > ? ORDER BY id LIMIT ?",
            (number, RUNS_READ_AT_ONCE),
        ):
            for number, key, episode, *columns in rows:
                yield number, key, episode, _run(*columns)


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
