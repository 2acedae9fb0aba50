"""One search over an earth whose truth is known."""

from dataclasses import dataclass
from functools import cached_property, partial
from typing import NamedTuple

import numpy as np

from backsolve.arrays import Floats
from backsolve.imaging.local.solver import invert_locally
from backsolve.imaging.search.candidate import Candidate
from backsolve.imaging.search.canvas import Canvas
from backsolve.imaging.search.ensemble import Ensemble
from backsolve.imaging.search.loop import carry_out, run_loop
from backsolve.imaging.search.site import Site
from backsolve.imaging.search.structural import Structural
from backsolve.imaging.synthetic import judged_points, random_survey
from backsolve.running.threads import with_one_blas_thread

# The first word of every seed, which no test or benchmark uses.
SCHOOL = 20220703
BUDGET = 360
# Each lesson scales every value at random by about this logarithm, so that all moves are tried.
CURIOSITY = 0.8
# Larger surveys take several times as long, and teach no more.
MOST_READINGS = 1100


class Step(NamedTuple):
    """next_state: the child's if it became a parent itself, else -1."""

    state: int
    action: int
    solves: int
    next_state: int


@dataclass(frozen=True, eq=False)
class Lesson:
    """Step i made candidate i + 1. x, depth, truth: the points by which a section is judged."""

    ensemble: Ensemble
    steps: list[Step]
    x: Floats
    depth: Floats
    truth: Floats

    def at_points(self, model: Floats) -> Floats:
        canvas: Canvas = self.ensemble.canvas
        return canvas.grid.interpolate(model, self.x, self.depth)

    @cached_property
    def error_products(self) -> Floats:
        """G such that ``sqrt(w @ G @ w)`` is a blend's error over the plain inversion's."""
        errors = np.array([self.at_points(mean) for mean in self.ensemble.means]) - self.truth
        return errors @ errors.T / (errors[0] @ errors[0])


@with_one_blas_thread
def take_lesson(values: Floats, number: int) -> Lesson | None:
    """Search with about these values of the moves. None if the earth was skipped."""
    rng = np.random.default_rng([SCHOOL, number])
    survey, earth = random_survey("refraction" if number % 3 == 2 else "resistivity", rng)
    if len(survey.readings) > MOST_READINGS:
        return None
    site = Site.of(invert_locally(survey))
    first = Candidate.plain(site)
    shaken = values * rng.lognormal(0, CURIOSITY, values.shape)
    policy = Structural(first, shaken, readings=site.readings, budget=BUDGET)
    outcome = run_loop(
        first, policy, partial(map, partial(carry_out, site)), budget=BUDGET, rng=rng
    )
    steps = [
        Step(v.state, v.action, child.solves, policy.promoted.get(child, -1))
        for v, child in zip(outcome.ventures, outcome.candidates[1:], strict=True)
    ]
    x, z = judged_points(survey)
    depth = site.canvas.grid.elevation(x) - z
    return Lesson(Ensemble.of(site, outcome.candidates), steps, x, depth, np.log(earth(x, z)))
