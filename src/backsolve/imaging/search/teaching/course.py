"""The whole teaching: terms of lessons, each searching with what the last one taught."""

from functools import partial

import numpy as np

from backsolve.arrays import Floats
from backsolve.imaging.search.kinds import KINDS
from backsolve.imaging.search.lore import Lore
from backsolve.imaging.search.moves import MOVES
from backsolve.imaging.search.structural import STANDINGS
from backsolve.imaging.search.teaching.band import teach_band
from backsolve.imaging.search.teaching.lesson import Lesson, take_lesson
from backsolve.imaging.search.teaching.trust import teach_trust
from backsolve.imaging.search.teaching.values import teach_values
from backsolve.running.pool import Placement
from backsolve.running.progress import Progress

# Before any teaching all moves are alike, and better earths come first.
IGNORANCE = 0.01 * np.outer(np.tile([1, 0.8, 0.6, 0.3, 0.1], len(KINDS)), np.ones(len(MOVES)))
IGNORANCE[: len(STANDINGS)] = 0.03
# Added to every value in a lesson, so that moves which seem useless are still tried.
OPTIMISM = 0.002


def curious(values: Floats) -> Floats:
    return np.maximum(values, -OPTIMISM / 2) + OPTIMISM


def teach(terms: list[int], placement: Placement) -> Lore:
    """terms: how many random earths are drawn for each."""
    values, lessons, drawn = IGNORANCE, list[Lesson](), 0
    with Progress("Teaching", sum(terms)) as progress:
        for count in terms:
            with placement.open(partial(take_lesson, values)) as pool:
                for lesson in pool.map(range(drawn, drawn + count)):
                    lessons += [lesson] if lesson else []
                    progress.advance()
            lore, drawn = learn(lessons), drawn + count
            values = curious(lore.values)
    return lore


def learn(lessons: list[Lesson]) -> Lore:
    trust = teach_trust(lessons)
    solves = sum(step.solves for lesson in lessons for step in lesson.steps)
    return Lore(
        teach_values(lessons, trust), trust, teach_band(lessons, trust), len(lessons), solves
    )
