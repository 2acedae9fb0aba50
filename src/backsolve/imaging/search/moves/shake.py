"""Shake a sketch, in the hope that it settles somewhere better."""

import numpy as np

from backsolve.imaging.search.candidate import Candidate
from backsolve.imaging.search.moves.base import Move, can_grow, sketch_of
from backsolve.imaging.search.posterior import Posterior
from backsolve.imaging.search.site import Site
from backsolve.imaging.search.sketch import Sketch

# In standard deviations of the posterior. No value moves by more than one of its prior's.
STRENGTH = 3.0


def shake(site: Site, parent: Candidate, rng: np.random.Generator) -> Sketch:
    sketch = sketch_of(parent)
    step = Posterior.solved(site, sketch).draws(1, rng)[0] - sketch.values
    longest = np.abs(step / sketch.prior(site.canvas)[1]).max()
    return sketch.with_numbers(sketch.values + min(STRENGTH, 1 / longest) * step, sketch.traits)


SHAKE = Move(shake, can_grow, solves=1, repeats=3)
