"""Agent files: a zip archive of one JSON document and NumPy arrays. Opening one runs no code."""

import json
import zlib
from collections.abc import Sequence
from functools import cache
from io import BytesIO
from os import PathLike
from pathlib import Path
from tokenize import TokenError
from typing import Any
from zipfile import ZIP_DEFLATED, ZIP_STORED, BadZipFile, ZipFile, ZipInfo

import numpy as np
from numpy.lib.format import read_array, write_array

from backsolve import limits
from backsolve.calibration.agents.base import Agent
from backsolve.calibration.agents.outline import stand_in
from backsolve.calibration.agents.registry import METHODS, agent_class
from backsolve.errors import InputError
from backsolve.running.files import replacing

FORMAT, VERSION = "backsolve agent", 1
DOCUMENT = "agent.json"
ARRAY = "$array"

_SIGNS_OF_DAMAGE = (
    *(BadZipFile, EOFError, OSError, RuntimeError, zlib.error),  # in the archive
    *(MemoryError, SyntaxError, TokenError),  # in an array's header
    *(ArithmeticError, AttributeError, LookupError, TypeError, ValueError),  # in the document
)


def save_agent(agent: Agent, path: str | PathLike[str]) -> None:
    with replacing(Path(path)) as draft:
        draft.parent.mkdir(parents=True, exist_ok=True)
        draft.write_bytes(to_bytes(agent))


def to_bytes(agent: Agent) -> bytes:
    """The agent's file. The same agent always gives the same bytes."""
    members: dict[str, bytes] = {}

    def set_aside(array: Any) -> Any:
        if isinstance(array, np.generic):
            return array.item()
        name, content = f"{len(members)}.npy", BytesIO()
        write_array(content, array, allow_pickle=False)
        members[name] = content.getvalue()
        return {ARRAY: name}

    document = {
        "format": FORMAT,
        "version": VERSION,
        "method": agent.method,
        "problem": agent.outline,
        "state_version": agent.state_version,
        "state": agent.state(),
    }
    members[DOCUMENT] = json.dumps(document, default=set_aside, indent=1).encode()
    file = BytesIO()
    with ZipFile(file, "w") as archive:
        for name, content in members.items():
            archive.writestr(ZipInfo(name), content, ZIP_DEFLATED, compresslevel=1)
        _check_size(archive, "agent")
    return file.getvalue()


def load_agent(path: str | PathLike[str]) -> Agent:
    """Open a file written by `agent.save` or ``backsolve train``."""
    try:
        with ZipFile(Path(path)) as archive:
            _check_size(archive, "unpacked")
            return _rebuild(archive)
    except InputError as error:
        raise InputError(f"{path}: {error}") from None
    except (FileNotFoundError, IsADirectoryError, PermissionError) as error:
        raise InputError(f"{path}: cannot be read ({error.strerror}).") from None
    except _SIGNS_OF_DAMAGE as error:
        raise InputError(
            f"{path}: damaged, or not an agent file ({type(error).__name__}: {error}). "
            "Copy it again, or train a new agent."
        ) from error


def _check_size(archive: ZipFile, where: str) -> None:
    limits.AGENT_BYTES.check(sum(member.file_size for member in archive.infolist()), where)
    limits.AGENT_JSON_BYTES.check(archive.getinfo(DOCUMENT).file_size, where)


def _rebuild(archive: ZipFile) -> Agent:
    text = _unpack(archive, DOCUMENT)
    document = json.loads(text)
    if document["format"] != FORMAT:
        raise ValueError(f"its format is {document['format']!r}")
    _check_known("format version", document["version"], range(1, VERSION + 1))
    _check_known("method", document["method"], list(METHODS))
    kind, version = agent_class(document["method"]), document["state_version"]
    _check_known(f"{kind.method} version", version, range(1, kind.state_version + 1))

    @cache  # so that naming one array many times cannot get round the size limit
    def array(name: str) -> Any:
        return read_array(BytesIO(_unpack(archive, name)), allow_pickle=False)

    filled = json.loads(text, object_hook=lambda d: array(d[ARRAY]) if ARRAY in d else d)
    agent = kind(stand_in(document["problem"]))
    agent.restore(filled["state"], version)
    return agent


def _check_known(what: str, value: object, known: Sequence[object]) -> None:
    if value not in known:
        raise InputError(
            f"its {what} is {value!r}, and this release reads only {', '.join(map(str, known))}. "
            "Upgrade Backsolve."
        )


def _unpack(archive: ZipFile, name: str) -> bytes:
    """Never more than the size that the archive declares, which has been checked."""
    member = archive.getinfo(name)
    if member.compress_type not in (ZIP_STORED, ZIP_DEFLATED):
        raise ValueError(f"{name} is compressed by another method than deflate")
    with archive.open(member) as content:
        return content.read(member.file_size)
