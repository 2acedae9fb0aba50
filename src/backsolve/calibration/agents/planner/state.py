"""Knowledge to and from arrays and JSON values. Only raw runs and tuned settings are kept."""

from typing import Any

import numpy as np

from backsolve.arrays import Floats
from backsolve.calibration.agents.base import State
from backsolve.calibration.agents.planner.experience import Memory, Setting
from backsolve.calibration.agents.planner.hazards import Reliability
from backsolve.calibration.agents.planner.kernel import Kernel
from backsolve.calibration.agents.planner.knowledge import Knowledge
from backsolve.calibration.agents.planner.tuning import usual_kernel


def state_of(knowledge: Knowledge) -> State:
    shared, experience, restarts = knowledge.shared, knowledge.experience, knowledge.restarts
    memories = experience.memories
    settings = list(dict.fromkeys(memory.setting for memory in memories))
    return {
        "stretch": knowledge.coordinates.stretch,
        "fact_names": experience.fact_names,
        "cases_seen": experience.settings_seen,
        "cases": np.array([setting.number for setting in settings], dtype=int),
        "facts": np.reshape(
            [s.facts for s in settings], (len(settings), len(experience.fact_names))
        ),
        "times": _packed([setting.axes for setting in settings]),
        "run_cases": np.array([memory.setting.number for memory in memories], dtype=int),
        "places": knowledge.places([memory.place for memory in memories]),
        "outputs": _packed([memory.outputs for memory in memories]),
        "failures": knowledge.places(experience.failures),
        "solutions": knowledge.places(knowledge.solutions),
        "wanted": shared.wanted,
        "kernels": {name: kernel.logs for name, kernel in shared.kernels.items()},
        "bends": shared.bends,
        "capacity": shared.capacity,
        "heard": shared.heard,
        "next_tuning": shared.next_tuning,
        "restarts": {
            "values": restarts.table.values,
            "counts": [restarts.stuck, restarts.rescued, restarts.rugged],
        },
        "reliability": vars(knowledge.reliability),
    }


def restore(knowledge: Knowledge, state: State) -> None:
    """Fill blank knowledge. Raises ValueError if the parts do not fit together."""
    shared, experience, restarts = knowledge.shared, knowledge.experience, knowledge.restarts
    size = knowledge.coordinates.size
    stretch = _shaped(state["stretch"], size)

    def places(key: str) -> list[Floats]:
        return list(knowledge.coordinates.adopt(_shaped(state[key], -1, size), stretch))

    experience.fact_names = [str(name) for name in state["fact_names"]]
    experience.settings_seen = int(state["cases_seen"])
    numbers, facts = state["cases"].tolist(), np.array(state["facts"], dtype=float)
    if facts.shape != (len(numbers), len(experience.fact_names)):
        raise ValueError(f"the facts have shape {facts.shape}")
    axes = _unpacked(state["times"], len(numbers))
    settings = {n: Setting(int(n), f, a) for n, f, a in zip(numbers, facts, axes, strict=True)}
    owners = [settings[number] for number in state["run_cases"].tolist()]
    runs = zip(owners, places("places"), _unpacked(state["outputs"], len(owners)), strict=True)
    experience.memories = [Memory(*run) for run in runs]
    for memory in experience.memories:
        if any(len(v) != len(memory.setting.axes[name]) for name, v in memory.outputs.items()):
            raise ValueError("an output and its times differ in length")
    experience.failures, knowledge.solutions = places("failures"), places("solutions")
    shared.wanted = [str(name) for name in state["wanted"]]
    length = len(usual_kernel(size + facts.shape[1]).logs)
    shared.kernels = {name: Kernel(_shaped(v, length)) for name, v in state["kernels"].items()}
    shared.bends = {name: float(state["bends"][name]) for name in shared.kernels}
    shared.make_room(int(state["capacity"]) - len(owners))
    shared.heard, shared.next_tuning = int(state["heard"]), int(state["next_tuning"])
    restarts.table.values = _shaped(state["restarts"]["values"], *restarts.table.values.shape)
    restarts.stuck, restarts.rescued, restarts.rugged = map(int, state["restarts"]["counts"])
    knowledge.reliability = Reliability(**{k: int(v) for k, v in state["reliability"].items()})


def _packed(rows: list[dict[str, Floats]]) -> State:
    """For each name, the rows' arrays end to end, and their lengths."""
    return {
        name: {
            "lengths": np.array([len(row.get(name, ())) for row in rows]),
            "values": np.concatenate([row[name] for row in rows if name in row]),
        }
        for name in sorted({name for row in rows for name in row})
    }


def _unpacked(packed: State, count: int) -> list[dict[str, Floats]]:
    rows: list[dict[str, Floats]] = [{} for _ in range(count)]
    for name, part in packed.items():
        ends = np.cumsum(part["lengths"])
        pieces = np.split(_shaped(part["values"], ends[-1]), ends[:-1])
        for row, piece in zip(rows, pieces, strict=True):
            if len(piece):
                row[name] = piece
    return rows


def _shaped(values: Any, *shape: int) -> Floats:
    """Finite numbers in the shape given, in which -1 is any length."""
    array = np.array(values, dtype=float)
    fits = all(wanted in (-1, length) for wanted, length in zip(shape, array.shape, strict=True))
    if not fits or not np.isfinite(array).all():
        raise ValueError(f"expected finite numbers of shape {shape}, found shape {array.shape}")
    return array
