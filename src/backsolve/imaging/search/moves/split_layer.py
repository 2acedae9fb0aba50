"""Open an interface into two, each with a shape of its own, around an intermediate rock."""

from dataclasses import replace

import numpy as np

from backsolve.imaging.search.candidate import Candidate, Earth
from backsolve.imaging.search.moves.base import Move, can_grow, interfaces_of, sketch_of
from backsolve.imaging.search.parts.interface import Interface
from backsolve.imaging.search.parts.rock import Rock
from backsolve.imaging.search.site import Site
from backsolve.imaging.search.sketch import Sketch, Unit


def split_layer(site: Site, parent: Candidate, rng: np.random.Generator) -> Sketch:
    sketch, canvas = sketch_of(parent), site.canvas
    tops = interfaces_of(sketch)
    place = int(rng.choice(list(tops)))
    depths, units = tops[place].depths(canvas), list(sketch.units)
    depth = max(float(depths.mean()), canvas.spacing / 2)
    above = sketch.rocks[units[place - 1].rock if place else 0].level_at(canvas, depth)
    below = sketch.rocks[units[place].rock].level_at(canvas, depth)
    rise, drop = depth * rng.uniform(0.15, 0.45, 2)
    units[place] = Unit(tops[place].lowered(drop), units[place].rock)
    lowered = replace(sketch, units=tuple(units))
    return lowered.with_unit(tops[place].lowered(-rise), Rock.of((above + below) / 2), place)


def _has_layers(earth: Earth) -> bool:
    return can_grow(earth) and isinstance(earth, Sketch) and earth.holds(Interface) > 0


SPLIT_LAYER = Move(split_layer, _has_layers)
