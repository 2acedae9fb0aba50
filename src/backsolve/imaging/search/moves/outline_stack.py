"""Redraw a picture's main anomaly as two bodies, one over the other, which smoothing merges."""

import numpy as np

from backsolve.imaging.search.candidate import Candidate
from backsolve.imaging.search.moves.base import Move, is_picture
from backsolve.imaging.search.moves.outline_bodies import outline_bodies
from backsolve.imaging.search.moves.split import stacked, with_a_body_split
from backsolve.imaging.search.site import Site
from backsolve.imaging.search.sketch import Sketch


def outline_stack(site: Site, parent: Candidate, rng: np.random.Generator) -> Sketch:
    sketch = outline_bodies(site, parent, rng)
    return with_a_body_split(sketch, stacked, site, rng) if sketch.units else sketch


OUTLINE_STACK = Move(outline_stack, is_picture)
