"""Redraw cells as a smooth field, whose correlation lengths the evidence will choose."""

import numpy as np

from backsolve.imaging.search.candidate import Candidate
from backsolve.imaging.search.moves.base import Move, is_smooth_mosaic
from backsolve.imaging.search.parts.texture import Texture
from backsolve.imaging.search.site import Site
from backsolve.imaging.search.sketch import Sketch
from backsolve.imaging.search.tracing import trace_background


def smooth(site: Site, parent: Candidate, rng: np.random.Generator) -> Sketch:
    background, anomalies = trace_background(site, parent.model)
    return Sketch((background,), washes=(Texture.resembling(site.canvas, anomalies),))


SMOOTH = Move(smooth, is_smooth_mosaic)
