"""Let cells change in a few steps rather than everywhere."""

from dataclasses import replace

import numpy as np

from backsolve.imaging.search.candidate import Candidate
from backsolve.imaging.search.mosaic import Mosaic
from backsolve.imaging.search.moves.base import Move, is_smooth_mosaic, mosaic_of
from backsolve.imaging.search.site import Site


def sharpen(site: Site, parent: Candidate, rng: np.random.Generator) -> Mosaic:
    return replace(mosaic_of(parent), sharp=True)


SHARPEN = Move(sharpen, is_smooth_mosaic)
