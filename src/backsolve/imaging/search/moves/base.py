"""A move turns a refined earth into the start of another."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from backsolve.imaging.search.candidate import Candidate, Earth
from backsolve.imaging.search.mosaic import Mosaic
from backsolve.imaging.search.parts.interface import Interface
from backsolve.imaging.search.site import Site
from backsolve.imaging.search.sketch import Sketch

MOST_PARTS = 24


@dataclass(frozen=True)
class Move:
    """solves: forward solves that `make` spends. repeats: how often one parent may have it."""

    make: Callable[[Site, Candidate, np.random.Generator], Earth]
    suits: Callable[[Earth], bool]
    solves: int = 0
    repeats: int = 1


def is_picture(earth: Earth) -> bool:
    """Whether it is an image with no outlines, from which some could be read."""
    return not isinstance(earth, Sketch) or earth.is_texture_alone


def can_grow(earth: Earth) -> bool:
    return isinstance(earth, Sketch) and not is_picture(earth) and len(earth.parts) < MOST_PARTS


def is_smooth_mosaic(earth: Earth) -> bool:
    return isinstance(earth, Mosaic) and not earth.sharp


def is_plain(earth: Earth) -> bool:
    return isinstance(earth, Mosaic) and not earth.sharp and earth.bedding == 1


def mosaic_of(parent: Candidate) -> Mosaic:
    assert isinstance(parent.earth, Mosaic)
    return parent.earth


def interfaces_of(sketch: Sketch) -> dict[int, Interface]:
    """By their places among its units."""
    return {i: u.outline for i, u in enumerate(sketch.units) if isinstance(u.outline, Interface)}


def sketch_of(parent: Candidate) -> Sketch:
    assert isinstance(parent.earth, Sketch)
    return parent.earth
