"""Put an interface where the residuals most ask for one."""

import numpy as np

from backsolve.imaging.search.candidate import Candidate
from backsolve.imaging.search.moves.base import Move, can_grow, sketch_of
from backsolve.imaging.search.parts.interface import Interface
from backsolve.imaging.search.parts.rock import Rock
from backsolve.imaging.search.posterior import Posterior
from backsolve.imaging.search.scanning import scan
from backsolve.imaging.search.site import Site
from backsolve.imaging.search.sketch import Sketch


def add_layer(site: Site, parent: Candidate, rng: np.random.Generator) -> Sketch:
    sketch, canvas = sketch_of(parent), site.canvas
    find = scan(Posterior.solved(site, sketch), rng, layer=True)
    depth = find.frame.top
    # Layers are painted from the top down, and before any body.
    place = sum(
        isinstance(unit.outline, Interface) and unit.outline.depths(canvas).mean() < depth
        for unit in sketch.units
    )
    host = sketch.rocks[sketch.units[place - 1].rock if place else 0]
    rock = Rock.of(host.level_at(canvas, depth) + find.contrast)
    return sketch.with_unit(Interface.along(canvas, depth), rock, place)


ADD_LAYER = Move(add_layer, can_grow, solves=1)
