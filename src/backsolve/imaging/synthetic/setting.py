"""The scale of a random earth, and the shapes and rocks that it is drawn from."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np

from backsolve.arrays import Floats
from backsolve.imaging.survey import Kind

# The logarithm of the value at (x, depth), and a depth or height at x.
Field: TypeAlias = Callable[[Floats, Floats], Floats]
Curve: TypeAlias = Callable[[Floats], Floats]

VELOCITY_RANGE = (200.0, 6000.0)


@dataclass(frozen=True)
class Setting:
    """A line from x = 0 to `length`, which sees down to `depth`. Shapes are sized by the two."""

    kind: Kind
    length: float
    depth: float
    rng: np.random.Generator

    @property
    def seismic(self) -> bool:
        return self.kind == "refraction"

    def between(self, low: float, high: float) -> float:
        return float(self.rng.uniform(low, high))

    def scale(self, low: float, high: float) -> float:
        """Evenly in the logarithm."""
        return float(np.exp(self.between(np.log(low), np.log(high))))

    def chance(self, probability: float) -> bool:
        return bool(self.rng.random() < probability)

    def sign(self, positive: float = 0.5) -> int:
        return 1 if self.chance(positive) else -1

    def contrast(self) -> float:
        """The logarithm of a body's value over its host's. Most seismic bodies are slow."""
        if self.seismic:
            return self.sign(0.35) * np.log(self.scale(1.4, 3))
        return self.sign() * np.log(self.scale(2, 50))

    def waves(self, shortest: float = 0.25, longest: float = 1.5) -> Curve:
        """Relief of about unit height, with wavelengths between these shares of the line."""
        lengths = np.array([self.scale(shortest, longest) for _ in range(self.rng.integers(1, 5))])
        heights = lengths / np.linalg.norm(lengths)
        phases = self.rng.uniform(0, 2 * np.pi, len(lengths))
        return lambda x: (
            np.sin(2 * np.pi * x[..., None] / (lengths * self.length) + phases) @ heights
        )

    def boundary(self, mean: float, *, dip: float = 0.0, relief: float = 0.0) -> Curve:
        """A depth that changes by `dip` along the line and waves by `relief`; all in `depth`s."""
        waves = self.waves()

        def depth_at(x: Floats) -> Floats:
            along = np.clip(x / self.length - 0.5, -0.7, 0.7)
            return self.depth * (mean + dip * along + relief * waves(x))

        return depth_at

    def noise(self, width: float, height: float) -> Field:
        """A smooth random field of unit variance with these correlation lengths in metres."""
        count = 24
        along, down = self.rng.normal(size=(2, count)) / [[width], [height]]
        phases = self.rng.uniform(0, 2 * np.pi, count)

        def field(x: Floats, depth: Floats) -> Floats:
            waves = zip(along, down, phases, strict=True)
            total = sum(np.cos((a * x + b * depth + c).astype(np.float32)) for a, b, c in waves)
            return np.sqrt(2 / count) * np.asarray(total, dtype=float)

        return field

    def host(self, *, graded: bool = False) -> Field:
        """Ground without boundaries. Velocity always rises with depth; resistivity may drift."""
        if self.seismic:
            top = self.scale(300, 1100)
            rise = min(self.scale(2.5, 8), 4500 / top) - 1
            power, depth_scale = self.between(0.6, 1.2), self.depth
            return lambda x, depth: np.log(top * (1 + rise * (depth / depth_scale) ** power))
        level = np.log(self.scale(10, 1000))
        drift = self.contrast() * (0.7 if graded else 0.25 * self.chance(0.25))
        reach = self.depth * self.between(0.4, 1.2)
        return lambda x, depth: level + drift * np.tanh(depth / reach)

    def units(self, count: int) -> list[Field]:
        """Rocks from the top down, each distinct from the one above."""
        if not self.seismic:
            levels = [np.log(self.scale(10, 1000))]
            for _ in range(count - 1):
                step = self.contrast()
                levels.append(levels[-1] + (step if 1 < levels[-1] + step < 9 else -step))
            return [self._unit(level, 0.0) for level in levels]
        top = self.scale(300, 900)
        steps = self.rng.uniform(0.5, 1.5, count - 1)
        rise = np.log(self.scale(min(1.3 * count, 4), min(8, 4800 / top)))
        speeds = np.log(top) + rise * np.append(0, np.cumsum(steps) / steps.sum())
        if count > 2 and self.chance(0.12):
            speeds[[-3, -2]] = speeds[[-2, -3]]
        rises = self.rng.uniform(0, 1, count) * np.append(0.9, np.full(count - 1, 0.3))
        return list(map(self._unit, speeds, rises * self.chance(0.7)))

    def _unit(self, level: float, rise: float) -> Field:
        return lambda x, depth: level + np.log1p(rise * depth / self.depth)
