"""The [command] and [fmu] sections, checked against the problem before anything runs."""

import os
import re
import shutil
from pathlib import Path, PurePath

from backsolve.calibration.problem import Problem
from backsolve.calibration.problem_file.schema import CommandKeys, FmuKeys, OutputKeys, suggestion
from backsolve.calibration.simulators.command import HERE, INPUT, Command
from backsolve.calibration.simulators.fmu import Fmu
from backsolve.calibration.simulators.output_file import STDOUT, OutputFile
from backsolve.calibration.simulators.template import PLACEHOLDER
from backsolve.errors import InputError
from backsolve.running.provenance import digest, file_digest


def build_command(keys: CommandKeys, problem: Problem, home: Path) -> Command:
    for name in keys.outputs.keys() - problem.tolerances.keys():
        hint = suggestion(name, problem.tolerances)
        raise InputError(f'key "command.outputs.{name}": no output has this tolerance. {hint}')
    outputs = {
        name: _output(name, keys.outputs.get(name, OutputKeys()), keys.output, problem)
        for name in problem.tolerances
    }
    templates = {
        _inside(name, "command.templates"): _existing(home, source, f"command.templates.{name}")
        .read_bytes()
        .decode(errors="surrogateescape")
        for name, source in keys.templates.items()
    }
    copies = [_inside(name, "command.files") for name in keys.files]
    read = [_program(keys.run[0], home)]
    arguments = [str(read[0])]
    in_the_run = {INPUT, *templates, *(where.file for where in outputs.values())}
    for argument in keys.run[1:]:
        path = Path(PLACEHOLDER.sub(lambda m: str(home) if m[1] == HERE else m[0], argument))
        is_local = path.as_posix() in in_the_run or any(map(path.is_relative_to, copies))
        # A script beside the problem file must still be found from the run's own folder.
        if not is_local and os.path.isfile(home / path):  # noqa: PTH113 (never raises)
            read.append(home / path)
            argument = str(home / path)
        arguments.append(argument)
    for name in copies:
        source = _existing(home, name, "command.files")
        read += [source] if source.is_file() else sorted(filter(Path.is_file, source.rglob("*")))
    contents = digest(*keys.run, *copies, *map(file_digest, read))
    return Command(arguments, home, templates, copies, outputs, contents, problem.time)


def _program(name: str, home: Path) -> Path:
    name = name.replace("{{" + HERE + "}}", str(home))
    beside = home / Path(name).expanduser()
    on_path = shutil.which(name) if PurePath(name).name == name else None
    if found := shutil.which(beside) or on_path:
        return Path(found).absolute()
    if beside.is_file():
        fix = "It is not executable: use chmod +x, or put its interpreter first."
    elif " " in name:
        fix = "Give each argument as its own item; no shell is used."
    else:
        fix = "Build it, or give its path relative to the problem file."
    raise InputError(f'key "command.run": cannot run "{name}". {fix}')


def _output(name: str, keys: OutputKeys, default_file: str, problem: Problem) -> OutputFile:
    key = f"command.outputs.{name}"
    ways = keys.model_fields_set & {"key", "column", "pattern"}
    if len(ways) > 1:
        raise InputError(f'key "{key}": {" and ".join(sorted(ways))} are both given. Keep one.')
    if keys.time is not None and (problem.time is None or keys.pattern is not None):
        raise InputError(f'key "{key}.time" needs a key or column, and the problem\'s own time.')
    file = keys.file or (default_file if keys.pattern is None else "stdout")
    file = STDOUT if file == "stdout" else _inside(file, key)
    if keys.pattern is not None:
        _check_pattern(keys.pattern, f"{key}.pattern")
        index = -1 if keys.index is None else keys.index
        return OutputFile(file, pattern=keys.pattern, index=None if keys.all else index)
    if "column" in ways or (not ways and file.lower().endswith(".csv")):
        return OutputFile(file, column=keys.column or name, index=keys.index, time=keys.time)
    return OutputFile(file, key=keys.key or name, index=keys.index, time=keys.time)


def _check_pattern(pattern: str, key: str) -> None:
    try:
        groups = re.compile(pattern).groups
    except re.error as error:
        raise InputError(f'key "{key}": not a regular expression: {error}.') from None
    if groups != 1:
        raise InputError(
            f"key \"{key}\": {groups} groups. Put one around the number, as in 'peak = (\\S+)'."
        )


def _inside(name: str, key: str) -> str:
    """Runs share nothing, so that none reads or overwrites another's files."""
    path = PurePath(name)
    if path.anchor or ".." in path.parts or not path.parts:
        raise InputError(
            f'key "{key}": "{name}" is not inside the run\'s folder. Give a plain relative name.'
        )
    return path.as_posix()


def _existing(home: Path, name: str, key: str) -> Path:
    path = home / name
    if not (path.is_file() or (key == "command.files" and path.is_dir())):
        raise InputError(f'key "{key}": there is no file "{name}" in {home}.')
    return path


def build_fmu(keys: FmuKeys, problem: Problem, home: Path) -> Fmu:
    given = keys.given()
    given["file"] = _existing(home, keys.file, "fmu.file")
    fmu = Fmu(**given, outputs=list(problem.tolerances), time=problem.time)
    needed = {
        "parameters": problem.parameters,
        "tolerances": problem.tolerances,
        "context": problem.context,
        "series": problem.series,
        "fmu.values": keys.values,
        "fmu.variables": keys.variables,
    }
    for key, names in needed.items():
        for variable in map(fmu.variable, names):
            if variable not in fmu.declared:
                hint = suggestion(variable, fmu.declared)
                raise InputError(f'key "{key}": {keys.file} has no variable "{variable}". {hint}')
            if key == "series" and not fmu.takes_signal(variable):
                raise InputError(
                    f'key "series": "{variable}" is not an input of {keys.file}. Make it one.'
                )
            if key in ("parameters", "fmu.values") and not fmu.takes_start_value(variable):
                raise InputError(
                    f'key "{key}": {keys.file} calculates "{variable}", so it cannot be set. '
                    "Name the parameter that it comes from."
                )
    _check_platform(fmu)
    return fmu


def _check_platform(fmu: Fmu) -> None:
    from fmpy import platform, supported_platforms

    if platform not in (found := supported_platforms(str(fmu.file))):
        raise InputError(
            f'key "fmu.file": {fmu.file.name} has no binary for {platform}, only '
            f"{', '.join(found) or 'its description'}. Export or compile it for {platform}."
        )
