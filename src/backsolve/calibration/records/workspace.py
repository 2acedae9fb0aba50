"""A job's output folder, with its journal."""

from collections.abc import Mapping
from os import PathLike
from pathlib import Path
from typing import Self

from backsolve.calibration.problem import Problem
from backsolve.calibration.records.checkpoint import CHECKPOINT_FILE
from backsolve.calibration.records.fingerprint import problem_fingerprint
from backsolve.calibration.records.journal import JOURNAL_FILE, Journal
from backsolve.running.folder import Claim

RESULTS = ("summary.json", "report.html", "fits.csv", "curves.csv", "failures.csv")
WRITES = (*RESULTS, JOURNAL_FILE, CHECKPOINT_FILE)
ABANDONED_FILE = "abandoned.sqlite"


class Workspace:
    """Without `out` there is no folder and no journal."""

    def __init__(
        self,
        out: str | PathLike[str] | None,
        job: str,
        problem: Problem,
        identity: Mapping[str, str],
    ) -> None:
        self.folder: Path | None = None
        self.journal: Journal | None = None
        self.model_hash = ""
        self._claim: Claim | None = None
        if out is None:
            return
        fingerprint = problem_fingerprint(problem)
        self.model_hash = fingerprint["model code"]
        self._claim = Claim(out, job, {**fingerprint, **identity}, writes=WRITES)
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

    def abandon_if_worthless(self, futile_successes: int) -> None:
        """If no run on record shows the model working, a mended one may start afresh here."""
        if not (self.journal and self._claim):
            return
        if self.journal.successes() == futile_successes:
            has_runs = any(self.journal.runs())
            self.journal.close()
            if has_runs:
                self.journal.path.replace(self._claim.folder / ABANDONED_FILE)
            else:
                self.journal.path.unlink()
            self._claim.disown()
