"""Lay a bed along an interface, as weathering does."""

from dataclasses import replace

import numpy as np

from backsolve.imaging.search.candidate import Candidate, Earth
from backsolve.imaging.search.moves.base import Move, interfaces_of, sketch_of
from backsolve.imaging.search.parts.drape import Drape
from backsolve.imaging.search.parts.interface import Interface
from backsolve.imaging.search.site import Site
from backsolve.imaging.search.sketch import Sketch, Unit


def drape(site: Site, parent: Candidate, rng: np.random.Generator) -> Sketch:
    sketch = sketch_of(parent)
    bare = {i: top for i, top in interfaces_of(sketch).items() if not isinstance(top, Drape)}
    place, units = int(rng.choice(list(bare))), list(sketch.units)
    depth = max(float(bare[place].depths(site.canvas).mean()), site.canvas.spacing / 2)
    thickness = depth * rng.uniform(0.4, 0.9)
    draped = Drape.over(bare[place].lowered(0.6 * thickness), thickness)
    units[place] = Unit(draped, units[place].rock)
    return replace(sketch, units=tuple(units))


def _has_a_bare_interface(earth: Earth) -> bool:
    return isinstance(earth, Sketch) and earth.holds(Interface) > earth.holds(Drape)


DRAPE = Move(drape, _has_a_bare_interface, repeats=2)
