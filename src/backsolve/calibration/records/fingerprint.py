"""Hashes that tell whether a journal's runs still describe this problem and these cases.

They are stored, so how they are made must not change from release to release.
"""

import math
from collections import Counter
from numbers import Real
from typing import Any

import numpy as np

from backsolve.calibration.case import Case
from backsolve.calibration.problem import Problem, no_model
from backsolve.calibration.simulators.base import Simulator
from backsolve.calibration.simulators.source_hash import source_hash
from backsolve.running.provenance import digest


def problem_fingerprint(problem: Problem) -> dict[str, str]:
    parameters = [
        f"{name} {p.log} {_plain([p.lower, p.upper, p.start, p.step, p.fixed, *(p.prior or ())])}"
        for name, p in problem.parameters.items()
    ]
    tolerances = [
        f"{name} {_plain([margin.share, margin.absolute, problem.periods.get(name)])}"
        for name, margin in problem.margins.items()
    ]
    model = problem.model
    if model is no_model:
        code = "none"
    else:
        code = model.fingerprint() if isinstance(model, Simulator) else source_hash(model)
    return {
        "model code": code,
        "parameters": digest(*parameters),
        "tolerances": digest(*sorted(tolerances)),
        "noise": digest(*sorted(f"{name} {_plain(v)}" for name, v in problem.noise.items())),
        "context": digest(*problem.context),
    }


def case_key(case: Case) -> str:
    """Of its values, among which is its name if the table gave one.

    A row's number does not count, nor does a new column that is empty for this case.
    """
    inputs = [f"{key}={text}" for key, value in case.inputs.items() if (text := _plain(value))]
    targets = [
        f"{name}={_plain(t.measured)} {_plain(t.observed)} {_plain(t.noise)}"
        for name, t in case.targets.items()
    ]
    return digest(*sorted(inputs), "", *sorted(targets))[:32]


def distinct_keys(cases: list[Case]) -> list[str]:
    """Unnamed rows may be alike, and each still has runs of its own."""
    seen: Counter[str] = Counter()
    keys = []
    for key in map(case_key, cases):
        seen[key] += 1
        keys.append(key if seen[key] == 1 else f"{key}-{seen[key]}")
    return keys


def _plain(value: Any) -> str:
    """70 and 70.0 are one value, since a blank in another row turns the one into the other."""
    if value is None or isinstance(value, str):
        return value or ""
    if isinstance(value, Real):
        return "" if math.isnan(value) else repr(float(value))
    if isinstance(value, np.ndarray) and value.dtype.kind in "biuf":
        numbers = np.where(np.isnan(value), np.nan, value).astype("<f8")
        return digest(str(value.shape), numbers.tobytes())
    if isinstance(value, list | tuple):
        return f"[{','.join(map(_plain, value))}]"
    return source_hash(value)
