"""Cut a body in two, with the host between the halves."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import TypeAlias

import numpy as np

from backsolve.imaging.search.candidate import Candidate, Earth
from backsolve.imaging.search.moves.base import Move, can_grow, sketch_of
from backsolve.imaging.search.parts.body import Body
from backsolve.imaging.search.parts.frame import Frame
from backsolve.imaging.search.parts.rock import Rock
from backsolve.imaging.search.site import Site
from backsolve.imaging.search.sketch import Sketch, Unit

Cut: TypeAlias = Callable[[Frame, np.random.Generator], tuple[Frame, Frame]]
# Less rock must stand out more to give the same readings.
CONTRAST_GAINED = 1.4
LONGEST_TAIL = 0.7


def split(cut: Cut, site: Site, parent: Candidate, rng: np.random.Generator) -> Sketch:
    return with_a_body_split(sketch_of(parent), cut, site, rng)


def with_a_body_split(sketch: Sketch, cut: Cut, site: Site, rng: np.random.Generator) -> Sketch:
    """Most likely the one that stands out most."""
    bodies = {
        place: unit.outline.frame
        for place, unit in enumerate(sketch.units)
        if isinstance(unit.outline, Body)
    }
    contrasts = [sketch.rocks[sketch.units[i].rock].level - sketch.rocks[0].level for i in bodies]
    sizes = np.array([frame.width * frame.thickness for frame in bodies.values()]) ** 2
    sizes = sizes * np.power(contrasts, 4) + 1e-12
    place = int(rng.choice(list(bodies), p=sizes / sizes.sum()))
    # A body that stands for two trails off into ground that the readings hardly see.
    whole = bodies[place]
    whole = whole._replace(thickness=min(whole.thickness, LONGEST_TAIL * site.canvas.reach))
    halves = cut(whole, rng)

    index = sketch.units[place].rock
    rocks, units = list(sketch.rocks), list(sketch.units)
    if cut is stacked and index:
        host = rocks[0].level_at(site.canvas, bodies[place].top)
        rocks[index] = Rock.of(host + CONTRAST_GAINED * (rocks[index].level - host))
    units[place : place + 1] = [Unit(Body.filling(half), index) for half in halves]
    return replace(sketch, rocks=tuple(rocks), units=tuple(units))


def stacked(frame: Frame, rng: np.random.Generator) -> tuple[Frame, Frame]:
    # What lies deep is seen less sharply, so the upper half is likely the thinner.
    upper, gap = frame.thickness * rng.uniform([0.08, 0.12], [0.2, 0.3])
    lower = frame._replace(top=frame.top + upper + gap, thickness=frame.thickness - upper - gap)
    return frame._replace(thickness=upper), lower


def side_by_side(frame: Frame, rng: np.random.Generator) -> tuple[Frame, Frame]:
    shift, width = 0.3 * frame.width, 0.4 * frame.width
    left, right = (
        frame._replace(x=frame.x + s, width=width, top=frame.top + s * frame.dip)
        for s in (-shift, shift)
    )
    return left, right


def _has_body(earth: Earth) -> bool:
    return can_grow(earth) and isinstance(earth, Sketch) and earth.holds(Body) > 0


SPLIT_DOWN = Move(partial(split, stacked), _has_body, repeats=2)
SPLIT_ALONG = Move(partial(split, side_by_side), _has_body)
