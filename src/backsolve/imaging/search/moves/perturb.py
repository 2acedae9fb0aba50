"""Shake an earth, in the hope that it settles somewhere better."""

from dataclasses import replace

import numpy as np

from backsolve.imaging.search.candidate import Candidate, Earth
from backsolve.imaging.search.mosaic import Mosaic
from backsolve.imaging.search.moves.base import Move, can_grow
from backsolve.imaging.search.parts.texture import Texture
from backsolve.imaging.search.posterior import Posterior
from backsolve.imaging.search.site import Site
from backsolve.imaging.search.sketch import Sketch

CELL_SHAKE = 0.4
SKETCH_SHAKE = 3.0


def perturb(site: Site, parent: Candidate, rng: np.random.Generator) -> Earth:
    earth = parent.earth
    if isinstance(earth, Sketch):
        shake = Posterior.solved(site, earth).draws(1, rng)[0] - earth.values
        longest = np.abs(shake / earth.prior(site.canvas)[1]).max()
        return earth.with_numbers(
            earth.values + min(SKETCH_SHAKE, 1 / longest) * shake, earth.traits
        )
    texture = Texture.blank(site.canvas)
    spread = texture.prior(site.canvas, texture.traits)[1]
    field = texture.draw(site.canvas, spread * rng.standard_normal((1, len(spread)))).ravel()
    return replace(earth, model=site.clip(earth.model + CELL_SHAKE * field / field.std()))


PERTURB_SKETCH = Move(perturb, can_grow, solves=1, repeats=3)
PERTURB_CELLS = Move(perturb, lambda earth: isinstance(earth, Mosaic))
