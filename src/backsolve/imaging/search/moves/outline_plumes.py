"""Redraw a picture's anomalies as bells with no edges."""

import numpy as np

from backsolve.imaging.search.candidate import Candidate
from backsolve.imaging.search.moves.base import Move, is_picture
from backsolve.imaging.search.parts.plume import Plume
from backsolve.imaging.search.site import Site
from backsolve.imaging.search.sketch import Sketch
from backsolve.imaging.search.tracing import trace_anomalies, trace_background


def outline_plumes(site: Site, parent: Candidate, rng: np.random.Generator) -> Sketch:
    background, anomalies = trace_background(site, parent.model)
    plumes = [Plume.filling(frame, peak) for frame, peak in trace_anomalies(site, anomalies)]
    return Sketch((background,), washes=tuple(plumes))


OUTLINE_PLUMES = Move(outline_plumes, is_picture)
