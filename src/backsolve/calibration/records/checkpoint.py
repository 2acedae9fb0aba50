"""The agent as a finished job left it, so that a rerun need not think every run through again."""

from pathlib import Path

from backsolve.calibration.agents.base import Agent
from backsolve.calibration.agents.storage import load_agent
from backsolve.calibration.records.journal import Journal
from backsolve.errors import InputError
from backsolve.running.provenance import file_digest

CHECKPOINT_FILE = "journal.agent"


class Checkpoint:
    """Only a short cut: if `file` is lost, changed or unreadable, the journal is replayed.

    premise: a hash of all besides the journal that decided what the agent learned.
    """

    def __init__(self, journal: Journal, file: Path, premise: str) -> None:
        self._journal, self._file, self._premise = journal, file, premise

    def load(self) -> tuple[Agent, int] | None:
        """The agent, and the number of the last ending that it had seen."""
        try:
            after_ending = self._journal.checkpoint(self._premise, file_digest(self._file))
            return None if after_ending is None else (load_agent(self._file), after_ending)
        except (OSError, InputError):
            return None

    def save(self, agent: Agent) -> None:
        agent.save(self._file)
        self._journal.add_checkpoint(self._premise, file_digest(self._file))
