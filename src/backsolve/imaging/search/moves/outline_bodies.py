"""Redraw a picture's anomalies as bodies with sharp edges."""

import numpy as np

from backsolve.imaging.search.candidate import Candidate
from backsolve.imaging.search.moves.base import Move, is_picture
from backsolve.imaging.search.parts.body import Body
from backsolve.imaging.search.parts.rock import Rock
from backsolve.imaging.search.site import Site
from backsolve.imaging.search.sketch import Sketch
from backsolve.imaging.search.tracing import trace_anomalies, trace_background

# A smooth inversion flanks an anomaly with fainter ones of the other sign, up to this strong.
HALO = 0.65


def outline_bodies(site: Site, parent: Candidate, rng: np.random.Generator) -> Sketch:
    background, picture = trace_background(site, parent.model)
    sketch, anomalies = Sketch((background,)), trace_anomalies(site, picture)
    strongest = max((peak for _, peak in anomalies), key=abs, default=1.0)
    for frame, peak in anomalies:
        if not -HALO < peak / strongest < 0:
            host = background.level_at(site.canvas, frame.top + frame.thickness / 2)
            sketch = sketch.with_unit(Body.filling(frame), Rock.of(host + peak))
    return sketch


OUTLINE_BODIES = Move(outline_bodies, is_picture)
