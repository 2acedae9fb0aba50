"""Put a smooth anomaly where the residuals most ask for one."""

from dataclasses import replace

import numpy as np

from backsolve.imaging.search.candidate import Candidate
from backsolve.imaging.search.moves.base import Move, can_grow, sketch_of
from backsolve.imaging.search.parts.plume import Plume
from backsolve.imaging.search.posterior import Posterior
from backsolve.imaging.search.scanning import scan
from backsolve.imaging.search.site import Site
from backsolve.imaging.search.sketch import Sketch


def add_plume(site: Site, parent: Candidate, rng: np.random.Generator) -> Sketch:
    sketch = sketch_of(parent)
    find = scan(Posterior.solved(site, sketch), rng)
    return replace(sketch, washes=(Plume.filling(find.frame, find.contrast), *sketch.washes))


ADD_PLUME = Move(add_plume, can_grow, solves=1)
