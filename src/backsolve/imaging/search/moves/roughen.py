"""Let the rocks of a sketch vary from place to place."""

from dataclasses import replace

import numpy as np

from backsolve.imaging.search.candidate import Candidate
from backsolve.imaging.search.moves.base import Move, sketch_of
from backsolve.imaging.search.parts.texture import Texture
from backsolve.imaging.search.site import Site
from backsolve.imaging.search.sketch import Sketch


def roughen(site: Site, parent: Candidate, rng: np.random.Generator) -> Sketch:
    sketch = sketch_of(parent)
    return replace(sketch, washes=(*sketch.washes, Texture.blank(site.canvas)))


ROUGHEN = Move(roughen, lambda earth: isinstance(earth, Sketch) and not earth.holds(Texture))
