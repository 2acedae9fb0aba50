"""Take the two rocks that are most alike to be one."""

from itertools import combinations

import numpy as np

from backsolve.imaging.search.candidate import Candidate, Earth
from backsolve.imaging.search.moves.base import Move, sketch_of
from backsolve.imaging.search.site import Site
from backsolve.imaging.search.sketch import Sketch, Unit


def merge(site: Site, parent: Candidate, rng: np.random.Generator) -> Sketch:
    sketch = sketch_of(parent)
    kept, lost = _most_alike(sketch)[1]
    return sketch.with_units(
        [Unit(unit.outline, kept if unit.rock == lost else unit.rock) for unit in sketch.units]
    )


def _most_alike(sketch: Sketch) -> tuple[float, tuple[int, int]]:
    levels = [rock.level for rock in sketch.rocks]
    pairs = combinations(range(len(levels)), 2)
    return min((abs(levels[i] - levels[j]), (i, j)) for i, j in pairs)


def _has_twins(earth: Earth) -> bool:
    return isinstance(earth, Sketch) and len(earth.rocks) > 2 and _most_alike(earth)[0] < 1


MERGE = Move(merge, _has_twins)
