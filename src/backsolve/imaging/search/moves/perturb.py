"""The published move: add a smooth random field to the cells."""

from dataclasses import replace

import numpy as np

from backsolve.imaging.search.candidate import Candidate
from backsolve.imaging.search.mosaic import Mosaic
from backsolve.imaging.search.moves.base import Move, is_plain, mosaic_of
from backsolve.imaging.search.parts.texture import Texture
from backsolve.imaging.search.site import Site

# The field's standard deviation, in the logarithm.
STRENGTH = 0.4


def perturb(site: Site, parent: Candidate, rng: np.random.Generator) -> Mosaic:
    mosaic, texture = mosaic_of(parent), Texture.blank(site.canvas)
    spread = texture.prior(site.canvas, texture.traits)[1]
    field = texture.draw(site.canvas, spread * rng.standard_normal((1, len(spread)))).ravel()
    return replace(mosaic, model=site.clip(mosaic.model + STRENGTH * field / field.std()))


PERTURB = Move(perturb, is_plain)
