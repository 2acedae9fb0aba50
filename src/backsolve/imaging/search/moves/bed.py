"""Smooth cells more along the line than downwards, and as much as the evidence asks for."""

from dataclasses import replace

import numpy as np

from backsolve.imaging.search.candidate import Candidate
from backsolve.imaging.search.mosaic import Mosaic
from backsolve.imaging.search.moves.base import Move, is_plain, mosaic_of
from backsolve.imaging.search.site import Site

BEDDING = 3.0


def bed(site: Site, parent: Candidate, rng: np.random.Generator) -> Mosaic:
    return replace(mosaic_of(parent), bedding=BEDDING)


BED = Move(bed, is_plain)
