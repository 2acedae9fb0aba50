"""What all cases have taught about the model: outputs as a function of parameters and facts."""

from collections import Counter
from collections.abc import Iterable, Mapping

import numpy as np

from backsolve.arrays import Floats
from backsolve.calibration.agents.planner.algebra import cholesky, whiten
from backsolve.calibration.agents.planner.channel import STRAIGHT, Channel
from backsolve.calibration.agents.planner.experience import Experience, Memory, Setting
from backsolve.calibration.agents.planner.kernel import Kernel
from backsolve.calibration.agents.planner.surface import Surface
from backsolve.calibration.agents.planner.tuning import Evidence, usual_kernel

# Where an output may turn from linear to logarithmic, as multiples of its typical size.
BENDS = (STRAIGHT, 1.0, 0.1, 0.003)
MOST_SURFACES = 12
MOST_MEMORIES = 1000
MOST_TUNING_RUNS = 200
TUNING_STEPS = 8


class SharedModel:
    """Surfaces for the outputs that have been asked for, kept in step with the experience.

    Kernels are tuned each time the runs heard have grown by a share, and the memory is thinned
    when it is full, so the cost of a run does not grow with the number of cases.
    """

    def __init__(self, experience: Experience, size: int, periods: Mapping[str, float]) -> None:
        self.experience, self.size, self.periods = experience, size, dict(periods)
        self.capacity = int(np.clip(50 * size + 50, 350, MOST_MEMORIES))
        self.wanted: list[str] = []
        self.kernels: dict[str, Kernel] = {}
        self.bends: dict[str, float] = {}
        self.inputs: Floats = np.empty((0, size))
        self.cases: Floats = np.empty(0)
        self.heard = self.next_tuning = 0
        self._surfaces: list[Surface] | None = None

    @property
    def is_ready(self) -> bool:
        """Whether the runs can show every slope: by steps within cases, or by sheer number."""
        memories = self.experience.memories
        steps = len(memories) - len({memory.setting.number for memory in memories})
        return steps >= self.size or len(memories) > self.capacity // 2

    def make_room(self, runs: int) -> int:
        """Grow so as to keep this many more runs. Says for how many there is room."""
        known = len(self.experience.memories)
        self.capacity = max(self.capacity, min(known + runs, MOST_MEMORIES))
        return min(runs, self.capacity - known)

    def want(self, names: Iterable[str]) -> None:
        if new := [name for name in names if name not in self.wanted]:
            self.wanted += new
            self._surfaces = None

    def learn(self, memory: Memory) -> None:
        """Take in the memory that the experience has just gained."""
        self.heard += 1
        if len(self.experience.memories) > self.capacity:
            self._forget()
        if self.heard >= self.next_tuning:
            self._surfaces = None
        if self._surfaces is not None:
            self.inputs = np.vstack([self.inputs, self._inputs([memory])])
            self.cases = np.append(self.cases, memory.setting.number)
            for surface in self._surfaces:
                surface.add(memory, self.inputs, self.cases)

    def surfaces(self) -> list[Surface]:
        if self._surfaces is None:
            self._surfaces = self._build(self.heard >= self.next_tuning)
        return self._surfaces

    def features(self, setting: Setting) -> Floats:
        """A case's facts, on about the scale of the unit box."""
        scaled = (setting.facts - self._fact_centre) / self._fact_spread
        return np.clip(np.nan_to_num(scaled), -3, 3)

    def _inputs(self, memories: list[Memory]) -> Floats:
        features = {s: self.features(s) for s in dict.fromkeys(m.setting for m in memories)}
        return np.array([np.append(m.place - 0.5, features[m.setting]) for m in memories])

    def _forget(self) -> None:
        """Drop a fifth of the runs: the surplus of long searches, then the oldest cases."""
        memories, seen = self.experience.memories, Counter[int]()
        surplus = []
        for memory in reversed(memories):
            seen[memory.setting.number] += 1
            surplus.append(max(seen[memory.setting.number] - self.capacity // 20, 0))
        kept = np.argsort(surplus, kind="stable")[: self.capacity * 4 // 5]
        self.experience.memories = [memories[-1 - index] for index in sorted(kept, reverse=True)]
        self._surfaces = None

    def _build(self, tune: bool) -> list[Surface]:
        memories = self.experience.memories
        facts = np.ma.masked_invalid([s.facts for s in dict.fromkeys(m.setting for m in memories)])
        self._fact_centre = np.ma.filled(facts.mean(axis=0), 0.0)
        spread = 3.5 * np.ma.filled(facts.std(axis=0), 0.0)
        self._fact_spread = np.where(spread > 1e-9 * np.abs(self._fact_centre), spread, np.inf)
        self.inputs = self._inputs(memories)
        self.cases = np.array([memory.setting.number for memory in memories], dtype=float)
        if tune:
            growth = 1.3 if self.heard < 40 else 1.7
            self.next_tuning = max(int(growth * self.heard), self.heard + 3)
        counts = Counter(name for memory in memories for name in memory.outputs)
        names = [name for name in self.wanted if counts[name] > 1]
        each = max(1, -(-len(names) // MOST_SURFACES))
        groups = [names[first : first + each] for first in range(0, len(names), each)]
        return [surface for group in groups if (surface := self._surface(group, tune))]

    def _surface(self, names: list[str], tune: bool) -> Surface | None:
        needed = set(names)
        rows = [i for i, m in enumerate(self.experience.memories) if m.outputs.keys() >= needed]
        if len(rows) < 2:
            return None
        memories = [self.experience.memories[row] for row in rows]
        channels = [Channel.of(name, self.periods.get(name), memories) for name in names]
        raws = [channel.raw(memories) for channel in channels]
        if tune or not self.kernels.keys() >= needed:
            recent = slice(-max(MOST_TUNING_RUNS, 12 * self.size), None)
            self._tune(channels, [raw[recent] for raw in raws], rows[recent])
        channels = [c.bent(raw, self.bends[c.name]) for c, raw in zip(channels, raws, strict=True)]
        values = np.hstack([c.columns(raw) for c, raw in zip(channels, raws, strict=True)])
        return Surface(channels, self.kernels[names[0]], rows, self.inputs, self.cases, values)

    def _tune(self, channels: list[Channel], raws: list[Floats], rows: list[int]) -> None:
        inputs, cases = self.inputs[rows], self.cases[rows]
        earlier = self.kernels.get(channels[0].name)
        kernel = earlier or usual_kernel(inputs.shape[1])
        factor = cholesky(kernel.among(inputs, cases))
        blocks = []
        for channel, raw in zip(channels, raws, strict=True):
            bend = self.bends[channel.name] = _best_bend(channel, raw, factor)
            columns = channel.bent(raw, bend).columns(raw)
            blocks.append(columns / (np.linalg.norm(whiten(factor, columns)) + 1e-9))
        values = np.hstack(blocks)
        if values.any():
            # The points of a curve, and outputs of one model, are far from independent witnesses.
            weight = min(values.shape[1], 3 * len(channels)) ** 0.5
            steps = TUNING_STEPS if earlier or len(rows) < 40 else 3 * TUNING_STEPS
            kernel = Evidence(inputs, cases, values).tune(earlier, weight=weight, steps=steps)
        self.kernels |= dict.fromkeys([channel.name for channel in channels], kernel)


def _best_bend(channel: Channel, raw: Floats, factor: Floats) -> float:
    """The warp under which the values are most likely."""

    def surprise(bend: float) -> float:
        bent = channel.bent(raw, bend)
        size = np.linalg.norm(whiten(factor, bent.columns(raw)))
        return float(np.log(size + 1e-300)) - bent.log_stretch(raw)

    return STRAIGHT if channel.period else min(BENDS, key=surprise)
