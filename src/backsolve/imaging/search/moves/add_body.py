"""Put a body where the residuals most ask for one."""

import numpy as np

from backsolve.imaging.search.candidate import Candidate
from backsolve.imaging.search.moves.base import Move, can_grow, sketch_of
from backsolve.imaging.search.parts.body import Body
from backsolve.imaging.search.parts.rock import Rock
from backsolve.imaging.search.posterior import Posterior
from backsolve.imaging.search.scanning import scan
from backsolve.imaging.search.site import Site
from backsolve.imaging.search.sketch import Sketch


def add_body(site: Site, parent: Candidate, rng: np.random.Generator) -> Sketch:
    sketch = sketch_of(parent)
    find = scan(Posterior.solved(site, sketch), rng)
    return sketch.with_unit(Body.filling(find.frame), Rock.of(find.beneath + find.contrast))


ADD_BODY = Move(add_body, can_grow, solves=1)
