"""Give the strongest plume an edge."""

from dataclasses import replace

import numpy as np

from backsolve.imaging.search.candidate import Candidate
from backsolve.imaging.search.moves.base import Move, sketch_of
from backsolve.imaging.search.parts.body import Body
from backsolve.imaging.search.parts.plume import Plume
from backsolve.imaging.search.parts.rock import Rock
from backsolve.imaging.search.site import Site
from backsolve.imaging.search.sketch import Sketch


def harden(site: Site, parent: Candidate, rng: np.random.Generator) -> Sketch:
    sketch = sketch_of(parent)
    plumes = [wash for wash in sketch.washes if isinstance(wash, Plume)]
    plume = max(plumes, key=lambda plume: abs(plume.strength) * plume.frame.width)
    frame = plume.frame
    host = sketch.rocks[0].level_at(site.canvas, frame.top + frame.thickness / 2)
    rest = replace(sketch, washes=tuple(wash for wash in sketch.washes if wash is not plume))
    return rest.with_unit(Body.filling(frame), Rock.of(host + 0.8 * plume.strength))


HARDEN = Move(harden, lambda earth: isinstance(earth, Sketch) and earth.holds(Plume) > 0)
