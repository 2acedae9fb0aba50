"""A SQLite file in which each write survives a kill, on local and network disks alike."""

import sqlite3
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from backsolve.errors import InputError, JobError

DAMAGE = (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB, sqlite3.SQLITE_ERROR)
NO_ACCESS = (sqlite3.SQLITE_READONLY, sqlite3.SQLITE_CANTOPEN, sqlite3.SQLITE_PERM)
PAGES_BETWEEN_CHECKPOINTS = 200


def primary_code(error: sqlite3.Error) -> int:
    """Python gives SQLite's extended code, such as BUSY_RECOVERY, whose low byte is the kind."""
    return getattr(error, "sqlite_errorcode", 0) & 0xFF


class Database:
    """`schema` creates a new file's tables. A file of a later `version` is refused."""

    def __init__(self, path: Path, schema: str, version: int) -> None:
        self.path = path
        self._durable = False
        try:
            self._connection = sqlite3.connect(
                path, isolation_level=None, timeout=2, check_same_thread=False
            )
        except sqlite3.Error as error:
            raise self._explained(error) from error
        try:
            self._prepare(schema, version)
        except BaseException:
            self._connection.close()
            raise

    def _prepare(self, schema: str, version: int) -> None:
        self.execute("PRAGMA trusted_schema = OFF")
        # With an exclusive lock the write-ahead log needs no shared memory, which NFS lacks.
        self.execute("PRAGMA locking_mode = EXCLUSIVE")
        [(found,)] = self.execute("PRAGMA user_version")
        if found > version:
            raise InputError(
                f"{self.path}: format {found}, but this release reads up to format {version}. "
                "Upgrade Backsolve."
            )
        self.execute("PRAGMA journal_mode = WAL")
        self.execute("PRAGMA synchronous = NORMAL")
        self.execute(f"PRAGMA wal_autocheckpoint = {PAGES_BETWEEN_CHECKPOINTS}")
        if found == 0:
            for statement in ("BEGIN", *schema.split(";"), f"PRAGMA user_version = {version}"):
                self.execute(statement)
            self.execute("COMMIT")

    def execute(self, statement: str, values: Sequence[Any] = ()) -> list[Any]:
        try:
            return self._connection.execute(statement, values).fetchall()
        except sqlite3.Error as error:
            raise self._explained(error) from error

    def outlast_power_cuts(self, wanted: bool) -> None:
        """Whether writes wait for the disk, which can take milliseconds."""
        if wanted != self._durable:
            self.execute(f"PRAGMA synchronous = {'FULL' if wanted else 'NORMAL'}")
            self._durable = wanted

    def close(self) -> None:
        # One plain file opens anywhere. On a full disk the log stays, and is read next time.
        with suppress(sqlite3.Error):
            self._connection.execute("PRAGMA journal_mode = DELETE")
        self._connection.close()

    def _explained(self, error: sqlite3.Error) -> Exception:
        code = primary_code(error)
        if code in DAMAGE:
            return InputError(
                f"{self.path} is damaged: {error}. Nothing was changed. "
                "Restore it from a copy, or choose another output folder."
            )
        if code == sqlite3.SQLITE_BUSY:
            return InputError(f"{self.path} is open in another program. Close it there first.")
        if code in NO_ACCESS:
            return InputError(f"cannot write {self.path}: {error}. Allow writing in that folder.")
        return JobError(
            f"cannot write {self.path}: {error}. The disk or your quota may be full. The runs "
            "recorded so far are safe: make room, and run the same command again to go on."
        )
