"""Redraw a picture's anomalies as bodies with sharp edges."""

import numpy as np

from backsolve.imaging.search.candidate import Candidate
from backsolve.imaging.search.moves.base import Move, is_picture
from backsolve.imaging.search.parts.body import Body
from backsolve.imaging.search.parts.rock import Rock
from backsolve.imaging.search.site import Site
from backsolve.imaging.search.sketch import Sketch
from backsolve.imaging.search.tracing import trace_anomalies, trace_background


def outline_bodies(site: Site, parent: Candidate, rng: np.random.Generator) -> Sketch:
    background, anomalies = trace_background(site, parent.model)
    sketch = Sketch((background,))
    for frame, peak in trace_anomalies(site, anomalies):
        rock = Rock.of(background.level_at(site.canvas, frame.top + frame.thickness / 2) + peak)
        sketch = sketch.with_unit(Body.filling(frame), rock)
    return sketch


OUTLINE_BODIES = Move(outline_bodies, is_picture)
