"""A model with a supply of cases whose answers are known."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import lru_cache
from zlib import crc32

import numpy as np

from backsolve import Problem


@lru_cache(maxsize=256)
def quirks(specimen: str) -> tuple[float, ...]:
    """How this specimen differs from the rest, as 64 numbers in [-1, 1] that no agent is told."""
    return tuple(np.random.default_rng(crc32(specimen.encode())).uniform(-1, 1, 64).tolist())


def numbered(stem: str, values) -> dict:
    return {f"{stem}_{number}": value for number, value in enumerate(values, start=1)}


@dataclass(frozen=True)
class Family:
    """context: the range from which each context column is drawn."""

    problem: Problem
    traits: str
    context: Mapping[str, tuple[float, float]] = field(default_factory=dict)

    def cases(self, count: int, seed: int) -> list[dict]:
        """Cases that can all be met: each measurement is within half a tolerance of the truth."""
        rng = np.random.default_rng([seed, crc32(self.problem.name.encode())])
        truths = rng.uniform(0.1, 0.9, (count, len(self.problem.box)))
        return self.measure(truths, rng, lambda: rng.uniform(-0.5, 0.5))

    def measure(self, truths, rng, error) -> list[dict]:
        """One case for each true point. `error()` draws a measurement's error, in tolerances."""
        problem, rows = self.problem, []
        for truth in truths:
            row = {"specimen": f"{problem.name} {rng.integers(2**40):x}"}
            row |= {name: rng.uniform(*span) for name, span in self.context.items()}
            outputs = problem.model(problem.box.named(truth), dict(row))
            for name, margin in problem.margins.items():
                row[name] = float(outputs[name] + error() * margin.around(outputs[name]))
            rows.append(row)
        return rows
