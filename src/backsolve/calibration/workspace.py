"""A job's output folder, with its journal."""

from collections.abc import Mapping
from os import PathLike
from pathlib import Path
from typing import Self

from backsolve.calibration.fingerprint import problem_fingerprint
from backsolve.calibration.job import Job
from backsolve.calibration.journal import JOURNAL_FILE, Journal
from backsolve.calibration.problem import Problem
from backsolve.running.folder import Claim

WRITES = ("summary.json", "report.html", "fits.csv", "curves.csv", "failures.csv", JOURNAL_FILE)
ABANDONED_FILE = "abandoned.sqlite"


class Workspace:
    """Without `out` there is no folder and no journal."""

    def __init__(
        self, out: str | PathLike[str] | None, job: str, problem: Problem, more: Mapping[str, str]
    ) -> None:
        self.folder: Path | None = None
        self.journal: Journal | None = None
        self._claim: Claim | None = None
        if out is None:
            return
        self._claim = Claim(out, job, {**problem_fingerprint(problem), **more}, writes=WRITES)
        self.folder = self._claim.folder
        try:
            self.journal = Journal(self.folder)
        except BaseException:
            self.close()
            raise

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        for held in (self.journal, self._claim):
            if held:
                held.close()

    def abandon_if_worthless(self, job: Job) -> None:
        """If no run on record shows the model working, a mended one may start afresh here."""
        if not (self.journal and self._claim):
            return
        futile_successes = job.runs - job.failed_runs if job.watch.has_given_up() else 0
        if self.journal.successes() == futile_successes:
            self.journal.close()
            if job.runs:
                self.journal.path.replace(self._claim.folder / ABANDONED_FILE)
            else:
                self.journal.path.unlink()
            self._claim.disown()
