"""A program as the model, run in a fresh folder each time."""

import re
import shutil
import subprocess
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Self

from backsolve.calibration.simulators.base import FILES_KEPT, BadOutput, RunFailed, Simulator
from backsolve.calibration.simulators.output_file import STDOUT, OutputFile, Texts
from backsolve.calibration.simulators.template import fill
from backsolve.errors import JobError
from backsolve.running.files import json_text
from backsolve.running.process_group import ProcessGroup, describe_exit
from backsolve.running.provenance import digest

INPUT = "input.json"
STDERR = "stderr.log"
HERE = "here"


@dataclass(frozen=True)
class Command(Simulator):
    """arguments: the program and its arguments, each a template. No shell sees them.

    home: the problem file's folder.
    templates: the text of each input file, by its name in the run's folder.
    copies: files and folders under `home` that each run gets a copy of.
    contents: the hash of the program and of the files that it is known to read.
    time: the case's column to which curves are interpolated.
    """

    arguments: list[str]
    home: Path
    templates: Mapping[str, str]
    copies: list[str]
    outputs: Mapping[str, OutputFile]
    contents: str
    time: str | None = None
    workplace: Path | None = None

    def fingerprint(self) -> str:
        templates = [part for item in sorted(self.templates.items()) for part in item]
        outputs = [
            f"{name} {[(key, v) for key, v in vars(where).items() if v is not None]}"
            for name, where in sorted(self.outputs.items())
        ]
        return digest(self.contents, *templates, *outputs)

    def working_in(self, folder: Path) -> Self:
        return replace(self, workplace=folder)

    @contextmanager
    def attempt(
        self, params: dict[str, float], case: dict[str, Any]
    ) -> Iterator[Mapping[str, Any]]:
        values = case.copy()
        values.update({HERE: str(self.home), **params})
        arguments = [fill(argument, values) for argument in self.arguments]
        inputs = {name: fill(template, values) for name, template in self.templates.items()}
        given = json_text({"parameters": params, "case": case, HERE: str(self.home)})
        folder = self._prepare({INPUT: given} | inputs, case)
        try:
            _execute(arguments, folder)
            found, faults = self._read(folder, case)
            try:
                yield found
            except BadOutput as error:
                raise BadOutput(faults.get(error.missing, str(error))) from None
        except Exception as error:
            error.add_note(f"{FILES_KEPT} {folder}")
            raise
        shutil.rmtree(folder, ignore_errors=True)

    def _prepare(self, inputs: Mapping[str, str], case: Mapping[str, Any]) -> Path:
        label = re.sub(r"[^\w-]", "_", str(case.get("case", "run")))[:40]
        try:
            if self.workplace:
                self.workplace.mkdir(parents=True, exist_ok=True)
            prefix = f"{label}-" if self.workplace else f"backsolve-{label}-"
            folder = Path(tempfile.mkdtemp(prefix=prefix, dir=self.workplace))
            for name in (*self.copies, *inputs):
                (folder / name).parent.mkdir(parents=True, exist_ok=True)
            for name in self.copies:
                copy: Any = shutil.copytree if (self.home / name).is_dir() else shutil.copy
                copy(self.home / name, folder / name)
            for where in self.outputs.values():  # A copied folder may hold an old one.
                (folder / where.file).unlink(missing_ok=True)
            for name, text in inputs.items():
                (folder / name).write_bytes(text.encode(errors="surrogateescape"))
        except OSError as error:
            raise JobError(f"cannot prepare a folder for a run: {error}.") from error
        return folder

    def _read(self, folder: Path, case: Mapping[str, Any]) -> tuple[dict[str, Any], dict[str, str]]:
        """An output that is not found is a fault only if this case measured it."""
        texts, found, faults = Texts(folder), {}, {}
        for name, where in self.outputs.items():
            try:
                found[name] = where.read(texts, case.get(self.time or ""))
            except BadOutput as error:
                faults[name] = f'no output "{name}": {error}'
        return found, faults


def _execute(arguments: list[str], folder: Path) -> None:
    with (
        (folder / STDOUT).open("wb") as stdout,
        (folder / STDERR).open("wb") as stderr,
        ProcessGroup() as group,
        subprocess.Popen(
            arguments,
            cwd=folder,
            stdin=subprocess.DEVNULL,
            stdout=stdout,
            stderr=stderr,
            process_group=group.id,
        ) as process,
    ):
        try:
            code = process.wait()
        except BaseException:
            group.kill(process.pid)
            raise
    if code:
        last_words = _last_line(folder / STDERR) or _last_line(folder / STDOUT)
        raise RunFailed(f"the command ended with {describe_exit(code)}{last_words}")


def _last_line(log: Path) -> str:
    with log.open("rb") as file:
        file.seek(max(0, log.stat().st_size - 300))
        lines = file.read().decode(errors="replace").strip().splitlines()
    return f": {lines[-1]}" if lines else ""
