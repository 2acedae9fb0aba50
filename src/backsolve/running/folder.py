"""An output folder belongs to one job, and to one process at a time."""

import json
import sqlite3
from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from os import PathLike
from pathlib import Path
from typing import Self

from backsolve.errors import InputError
from backsolve.running.database import primary_code
from backsolve.running.files import write_json

OWNER_FILE = "job.json"
LOCK_FILE = ".lock"
FORMAT = 1
ELSEWHERE = "Nothing was changed. Choose another output folder, or delete this one to start afresh."


def default_folder(source: str | PathLike[str]) -> Path:
    return Path(f"{Path(source).stem}.backsolve")


class Claim:
    """Hold an output folder until closed. Use it as a context manager.

    job: the verb, such as "fit".
    fingerprint: what makes this job itself. Its keys name the difference in a refusal.
    writes: patterns of the files the job writes. A folder that no job owns may hold any others.
    """

    def __init__(
        self,
        folder: str | PathLike[str],
        job: str,
        fingerprint: Mapping[str, str],
        *,
        writes: Sequence[str] = ("[!.]*",),
    ) -> None:
        self.folder = Path(folder).expanduser().absolute()
        self._owner = self.folder / OWNER_FILE
        self._name = f'output folder "{folder}"'
        if not self._owner.is_file():
            self._refuse_strangers(writes)
        with ExitStack() as unless_claimed:
            self._lock = self._take_lock()
            unless_claimed.callback(self._lock.close)
            if not (self._owner.exists() and self._is_already_ours(job, fingerprint)):
                write_json(self._owner, {"format": FORMAT, "job": job, "fingerprint": fingerprint})
            unless_claimed.pop_all()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._lock.close()

    def disown(self) -> None:
        """Leave the folder to any later job, because this one produced nothing to keep."""
        write_json(self._owner, {"format": FORMAT, "job": None, "fingerprint": {}})

    def _take_lock(self) -> sqlite3.Connection:
        # SQLite's lock works on every platform, and ends with the process however that ends.
        try:
            self.folder.mkdir(parents=True, exist_ok=True)
            lock = sqlite3.connect(self.folder / LOCK_FILE, timeout=0.2, check_same_thread=False)
        except (OSError, sqlite3.Error) as error:
            cause = getattr(error, "strerror", error)
            raise InputError(f"{self._name} cannot be used: {cause}. Choose another.") from error
        try:
            lock.execute("PRAGMA journal_mode = OFF")
            lock.execute("BEGIN EXCLUSIVE")
        except sqlite3.DatabaseError as error:
            lock.close()
            if primary_code(error) != sqlite3.SQLITE_BUSY:
                raise InputError(f"{self._name} cannot be locked: {error}.") from error
            raise InputError(
                f"{self._name} is in use by another job that is still running. "
                "Wait for it to end, or choose another output folder."
            ) from None
        return lock

    def _refuse_strangers(self, patterns: Sequence[str]) -> None:
        found = sorted(path.name for pattern in patterns for path in self.folder.glob(pattern))
        if found:
            raise InputError(
                f"{self._name} already holds {', '.join(found[:3])}, which no job on record wrote. "
                "Nothing was changed. Choose another output folder."
            )

    def _is_already_ours(self, job: str, fingerprint: Mapping[str, str]) -> bool:
        """False if it was disowned. Another job's folder is refused."""
        try:
            record = json.loads(self._owner.read_bytes())
            owner, theirs = record["job"], dict(record["fingerprint"])
        except (OSError, ValueError, KeyError, TypeError):
            raise InputError(
                f"{self._name} holds a {OWNER_FILE} that is damaged or not Backsolve's. {ELSEWHERE}"
            ) from None
        if owner is None:
            return False
        if owner != job:
            raise InputError(f'{self._name} belongs to another job, "{owner}". {ELSEWHERE}')
        # A later release may record more; what an earlier one did not record cannot differ.
        changed = [key for key, value in fingerprint.items() if theirs.get(key, value) != value]
        if changed:
            raise InputError(
                f"{self._name} belongs to another {job}, with different "
                f"{' and '.join(changed)}. {ELSEWHERE}"
            )
        return True
