"""Give its own rock to a unit that shares one."""

from dataclasses import replace

import numpy as np

from backsolve.imaging.search.candidate import Candidate
from backsolve.imaging.search.moves.base import Move, sketch_of
from backsolve.imaging.search.site import Site
from backsolve.imaging.search.sketch import Sketch, Unit


def separate(site: Site, parent: Candidate, rng: np.random.Generator) -> Sketch:
    sketch = sketch_of(parent)
    place = int(rng.choice(_sharers(sketch)))
    units = list(sketch.units)
    twin = sketch.rocks[units[place].rock]
    units[place] = Unit(units[place].outline, len(sketch.rocks))
    return replace(sketch, rocks=(*sketch.rocks, twin), units=tuple(units))


def _sharers(sketch: Sketch) -> list[int]:
    rocks = [unit.rock for unit in sketch.units]
    return [place for place, rock in enumerate(rocks) if rock in (0, *rocks[:place])]


SEPARATE = Move(separate, lambda earth: isinstance(earth, Sketch) and bool(_sharers(earth)))
