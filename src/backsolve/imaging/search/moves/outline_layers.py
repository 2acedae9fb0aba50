"""Redraw a picture as layers."""

from functools import partial

import numpy as np

from backsolve.imaging.search.candidate import Candidate
from backsolve.imaging.search.moves.base import Move, is_picture
from backsolve.imaging.search.parts.interface import Interface
from backsolve.imaging.search.parts.rock import Host, Rock
from backsolve.imaging.search.site import Site
from backsolve.imaging.search.sketch import Sketch
from backsolve.imaging.search.tracing import trace_layers


def outline_layers(count: int, site: Site, parent: Candidate, rng: np.random.Generator) -> Sketch:
    levels, tops = trace_layers(site, parent.model, count)
    sketch = Sketch((Host.of(levels[0], Host.SHARE_OF_RISE * site.canvas.rise),))
    for level, top in zip(levels[1:], tops, strict=True):
        sketch = sketch.with_unit(Interface.along(site.canvas, top), Rock.of(level))
    return sketch


TWO_LAYERS = Move(partial(outline_layers, 2), is_picture)
THREE_LAYERS = Move(partial(outline_layers, 3), is_picture)
