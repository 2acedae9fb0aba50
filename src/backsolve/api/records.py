"""What a fit or a training records of its input, for its summary and its folder."""

from hashlib import sha256
from os import PathLike
from pathlib import Path
from typing import Any

from backsolve.api.problems import AgentSource, ProblemSource
from backsolve.arrays import Seed
from backsolve.calibration.agents.base import Agent
from backsolve.calibration.agents.storage import to_bytes
from backsolve.calibration.case import Case
from backsolve.calibration.cases import CaseSource
from backsolve.calibration.problem import Problem
from backsolve.calibration.records.fingerprint import case_key
from backsolve.calibration.records.workspace import Workspace
from backsolve.running.provenance import digest, file_digest, provenance


def job_identity(agent: Agent, rng: Seed, seed: int) -> dict[str, str]:
    """What a rerun must share besides the problem. A job that drew its seed may draw another."""
    return {"method": agent.method, "seed": "any" if rng is None else str(seed)}


def cases_record(source: CaseSource | None, cases: list[Case], seed: int) -> dict[str, Any]:
    if isinstance(source, str | PathLike) and Path(source).is_file():
        return provenance(seed=seed, sha256=file_digest(source), file=source)
    return provenance(seed=seed, sha256=digest(*map(case_key, cases)), file=None)


def model_record(source: ProblemSource, workspace: Workspace) -> dict[str, str]:
    """Entries for a summary's settings. Only a job with a folder hashes its model."""
    named = {} if isinstance(source, Problem) else {"problem": Path(source).name}
    return named | ({"model_hash": workspace.model_hash} if workspace.model_hash else {})


def agent_record(given: AgentSource, agent: Agent) -> dict[str, Any]:
    if isinstance(given, str | PathLike):
        return {"file": Path(given).name, "sha256": file_digest(given)}
    return {"file": None, "sha256": sha256(to_bytes(agent)).hexdigest()}
