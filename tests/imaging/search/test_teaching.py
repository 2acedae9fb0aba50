"""The teaching, on lessons whose right answer is known and on a real, short course."""

from dataclasses import replace

import numpy as np
import pytest

from backsolve.imaging.search.band import doubts_of
from backsolve.imaging.search.ensemble import Ensemble, Record
from backsolve.imaging.search.kinds import KINDS
from backsolve.imaging.search.lore import Lore
from backsolve.imaging.search.moves import MOVES
from backsolve.imaging.search.structural import STATES
from backsolve.imaging.search.teaching import course, lesson
from backsolve.imaging.search.teaching.lesson import Lesson, Step
from backsolve.imaging.search.trust import signs_of, trust
from backsolve.running.pool import Placement

PLAIN, LAYERS = STATES.index("plain, best"), STATES.index("layers, behind")
LEADS, FINDS, WASTES = (list(MOVES).index(name) for name in ("two layers", "drape", "smooth"))


@pytest.fixture(scope="module")
def staged(site):
    """Layers gain nothing but lead to the truth. The smooth earth costs least, and is wrong."""
    canvas, rng = site.canvas, np.random.default_rng(0)
    x, depth = (
        np.repeat(canvas.grid.x, canvas.grid.shape[1]),
        np.tile(canvas.depth, canvas.grid.shape[0]),
    )
    kinds = np.array([KINDS.index(kind) for kind in ("plain", "smooth", "layers", "mixed")])
    steps = [
        Step(PLAIN, WASTES, 10, -1),
        Step(PLAIN, LEADS, 10, LAYERS),
        Step(LAYERS, FINDS, 10, -1),
    ]

    def one():
        means = np.array([1, 2, 1.2, 0.2])[:, None] * rng.lognormal(0, 0.2, (4, len(x)))
        ones, costs = np.ones(4), np.array([3.0, 2, 4, 3])
        record = Record(kinds, costs, ones, ones, np.arange(4), 0 * ones, 1 - np.eye(4), 500)
        ensemble = Ensemble(record, means, 0 * means, canvas, site.visibility)
        return Lesson(ensemble, steps, x, depth, np.zeros(len(x)))

    lessons = [one() for _ in range(12)]
    return lessons[0], course.learn(15 * lessons)


def test_it_learns_to_trust_what_is_true_rather_than_what_costs_least(staged):
    example, lore = staged
    assert trust(example.ensemble.record, lore.trust)[-1] > 0.9


def test_a_move_is_valued_for_what_it_leads_to(staged):
    values = staged[1].values
    assert values[LAYERS, FINDS] > values[PLAIN, LEADS] > max(5 * values[PLAIN, WASTES], 0.1)


def test_the_shipped_lore_weighs_every_sign_and_doubt(staged):
    ensemble, lore = staged[0].ensemble, Lore.read()
    assert lore.trust.keys() == signs_of(ensemble.record).keys()
    assert lore.band.keys() == doubts_of(ensemble, np.full(4, 0.25)).keys()


def test_a_course_writes_a_file_that_reads_back(tmp_path, monkeypatch):
    monkeypatch.setattr(lesson, "BUDGET", 40)
    lore = course.teach([2, 1], Placement())
    lore.write(tmp_path / "lore.json")
    read = Lore.read(tmp_path / "lore.json")
    assert 0 < read.solves <= 40 * read.earths
    np.testing.assert_allclose(read.values, lore.values, atol=1e-5)
    assert vars(replace(read, values=0)) == vars(replace(lore, values=0))
