"""Break every interface where they are steepest."""

from dataclasses import replace

import numpy as np
from scipy import ndimage

from backsolve.imaging.search.candidate import Candidate, Earth
from backsolve.imaging.search.moves.base import Move, interfaces_of, sketch_of
from backsolve.imaging.search.parts.drape import Drape, DrapedFault
from backsolve.imaging.search.parts.fault import Fault
from backsolve.imaging.search.parts.interface import Interface
from backsolve.imaging.search.site import Site
from backsolve.imaging.search.sketch import Sketch, Unit


def fault(site: Site, parent: Candidate, rng: np.random.Generator) -> Sketch:
    sketch, canvas = sketch_of(parent), site.canvas
    tops, units = interfaces_of(sketch), list(sketch.units)
    depths = {place: top.depths(canvas) for place, top in tops.items()}
    slope = sum(np.gradient(curve, canvas.grid.x) for curve in depths.values())
    steepness = np.abs(slope - np.median(slope)) * site.picture(site.visibility).mean(axis=1)
    x = float(canvas.grid.x[ndimage.gaussian_filter1d(steepness, 2, mode="constant").argmax()])
    for place, top in tops.items():
        broken: Interface = Fault.breaking(canvas, depths[place], x)
        if isinstance(top, Drape):
            broken = DrapedFault(np.append(broken.values, top.values[-2:]), broken.traits)
        units[place] = Unit(broken, units[place].rock)
    return replace(sketch, units=tuple(units))


def _has_whole_layers(earth: Earth) -> bool:
    return isinstance(earth, Sketch) and earth.holds(Interface) > 0 and not earth.holds(Fault)


FAULT = Move(fault, _has_whole_layers)
