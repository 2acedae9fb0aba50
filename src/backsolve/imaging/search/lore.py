"""What the search learned on random earths."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np

from backsolve.arrays import Floats
from backsolve.imaging.search.moves import MOVES
from backsolve.imaging.search.structural import STATES

SHIPPED = Path(__file__).with_name("lore.json")
# The value of a move that has not been taught, such as a new one: worth a try.
UNTAUGHT = 0.002


@dataclass(frozen=True, eq=False)
class Lore:
    """values: the starting Q-table. trust, band: the weights that those modules name.

    earths, solves: what the teaching took.
    """

    values: Floats
    trust: dict[str, float]
    band: dict[str, float]
    earths: int
    solves: int

    @classmethod
    def read(cls, path: Path = SHIPPED) -> Self:
        stored = json.loads(path.read_text(encoding="utf-8"))
        rows = [stored["values"].get(state, {}) for state in STATES]
        values = np.array([[row.get(move, UNTAUGHT) for move in MOVES] for row in rows])
        return cls(**stored | {"values": values})

    def write(self, path: Path = SHIPPED) -> None:
        values = {
            state: {move: q for move, q in zip(MOVES, row.tolist(), strict=True) if q != UNTAUGHT}
            for state, row in zip(STATES, self.values.round(5), strict=True)
        }
        path.write_text(json.dumps(vars(self) | {"values": values}, indent=1) + "\n", "utf-8")
