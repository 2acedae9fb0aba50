"""Sketches, mosaics and moves."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import multivariate_normal

from backsolve.imaging.search.candidate import Candidate
from backsolve.imaging.search.mosaic import Mosaic
from backsolve.imaging.search.moves import MOVES
from backsolve.imaging.search.parts.body import Body
from backsolve.imaging.search.parts.frame import Frame
from backsolve.imaging.search.parts.interface import Interface
from backsolve.imaging.search.parts.plume import Plume
from backsolve.imaging.search.parts.rock import Host, Rock
from backsolve.imaging.search.parts.texture import Texture
from backsolve.imaging.search.site import noise_of
from backsolve.imaging.search.sketch import Sketch


def picture(site, sketch):
    return sketch.draw(site.canvas, sketch.values[None])[0]


def as_candidate(site, earth):
    return Candidate(earth, picture(site, earth), 1.0, 0.0, 0.0, 1.0, 1)


@pytest.fixture(scope="module")
def everything(site):
    """A sketch with one of each part. Two of its units share a rock."""
    sketch = Sketch((Host.of(4.6, 0.3),), washes=(Plume.filling(Frame(9, 6, 1, 3), 0.5),))
    sketch = sketch.with_unit(
        Interface.along(site.canvas, 5 + np.sin(site.canvas.grid.x / 7)), Rock.of(5.0)
    )
    sketch = sketch.with_unit(Body.filling(Frame(22, 16, 1.5, 3, 0.05)), Rock.of(3.0))
    return MOVES["split along"].make(site, as_candidate(site, sketch), np.random.default_rng(0))


@given(st.floats(15, 30), st.floats(4, 16), st.floats(1.5, 3), st.floats(2, 4))
def test_a_box_covers_its_area(site, x, width, top, thickness):
    canvas = site.fine_canvas
    cover = canvas.cover(np.full((1, 1, 1), top), top + thickness, x - width / 2, x + width / 2)
    assert cover.ravel() @ canvas.grid.areas == pytest.approx(width * thickness, rel=0.04)


def test_slopes_agree_with_finite_differences(site, everything):
    sketch, rng = everything, np.random.default_rng(0)
    for move in ("fault", "drape", "roughen"):
        sketch = MOVES[move].make(site, as_candidate(site, sketch), rng)
    step = 1e-4 * sketch.prior(site.canvas)[1] * rng.standard_normal(len(sketch.values))
    ahead, behind = sketch.draw(site.canvas, sketch.values + np.array([step, -step]))
    promised = 2 * step @ sketch.slopes(site.canvas)
    assert np.linalg.norm(ahead - behind - promised) < 0.01 * np.linalg.norm(promised)


@pytest.mark.parametrize("name", MOVES)
def test_every_move_gives_a_finite_earth_unlike_its_parent(site, everything, name):
    move, parents = MOVES[name], (Candidate.plain(site), as_candidate(site, everything))
    (parent,) = (parent for parent in parents if move.suits(parent.earth))
    earth = move.make(site, parent, np.random.default_rng(0))
    if isinstance(earth, Mosaic):
        assert not np.allclose(earth.penalty().along, parent.earth.penalty().along)
    else:
        assert np.isfinite(picture(site, earth)).all()
        before = getattr(parent.earth, "values", None)
        assert not np.array_equal(earth.values, before)


def test_a_body_is_added_where_the_readings_miss_one(site):
    empty = as_candidate(site, Sketch((Host.of(np.log(100)),)))
    sketch = MOVES["add body"].make(site, empty, np.random.default_rng(0))
    frame = sketch.units[0].outline.frame
    assert 14 < frame.x < 30 and frame.top < 5 and sketch.rocks[1].level < np.log(50)


def test_pruning_takes_the_part_that_does_nothing(site):
    sketch = Sketch((Host.of(np.log(100)),), washes=(Texture.blank(site.canvas),))
    sketch = sketch.with_unit(Body.filling(Frame(22, 16, 1.5, 3.5)), Rock.of(np.log(20)))
    pruned = MOVES["prune"].make(site, as_candidate(site, sketch), np.random.default_rng(0))
    assert pruned.holds(Body) == 1 and not pruned.washes


def test_a_mosaics_evidence_is_that_of_the_linear_gaussian_model(site):
    mosaic = Mosaic.plain(site)
    descent = mosaic.descent(site)
    jacobian = descent.jacobian * site.misfit.weights[:, None]
    data = descent.residuals + jacobian @ (mosaic.model - mosaic.reference)
    prior = np.linalg.inv(mosaic.smoothing * mosaic.roughness.matrix().toarray())
    covariance = np.eye(len(data)) + jacobian @ prior @ jacobian.T
    # Put the model at the optimum of that linear problem.
    optimum = mosaic.reference + prior @ jacobian.T @ np.linalg.solve(covariance, data)
    descent.response = descent.response + descent.jacobian @ (optimum - mosaic.model)
    cost, _ = replace(mosaic, model=optimum).evidence(descent)
    density = multivariate_normal(cov=noise_of(descent.residuals) * covariance).logpdf(data)
    assert cost == pytest.approx(-2 * density - len(data) * np.log(2 * np.pi), abs=1)
