"""Levenberg-Marquardt iterations on a sketch."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from scipy.linalg import lapack

from backsolve.arrays import Floats
from backsolve.imaging.search.posterior import Posterior

# The physics is not trusted to stay linear past this root-mean-square change of the seen cells.
LONGEST_STRIDE = 0.6


class _Step(NamedTuple):
    offsets: Floats
    model: Floats
    residuals: Floats
    gain: float


def refine_sketch(start: Posterior) -> Iterator[Posterior]:
    """The best posterior so far: at the start, and after each forward solve."""
    site, posterior, damping = start.site, start.with_tuned_traits(), 1.0
    while True:
        yield posterior
        step, damping = _plan(posterior, damping)
        residuals, jacobian = site.linearise(step.model)
        gain = _gain(posterior, residuals, step.offsets)
        if gain > 0:
            values = posterior.prior[0] + posterior.spread * step.offsets
            moved = posterior.sketch.with_numbers(values, posterior.sketch.traits)
            posterior = Posterior.about(site, moved, step.model, residuals, jacobian)
        posterior = posterior.with_tuned_traits()
        ratio = gain / max(step.gain, 1e-9)
        damping = damping / 6 if ratio > 0.5 else damping if ratio > 0.15 else 8 * damping + 2


def _plan(posterior: Posterior, damping: float) -> tuple[_Step, float]:
    """Damp until the step holds up when the outlines are redrawn, which costs no forward solve."""
    weights = posterior.site.visibility
    pull = posterior.pull(posterior.residuals, posterior.offsets)
    for _ in range(12):
        factor = posterior.factor(damping)
        straight = lapack.dpotrs(factor, pull, lower=True)[0]
        step = _rehearse(posterior, straight)
        promised = straight @ (pull + damping * straight)
        if step.gain < 0.9 * promised:
            # Valleys bend where thickness trades against value: follow the bend.
            bent_pull = posterior.pull(step.residuals, step.offsets) - damping * straight
            bend = lapack.dpotrs(factor, bent_pull, lower=True)[0]
            step = max(step, _rehearse(posterior, straight + bend), key=lambda step: step.gain)
        stride = np.sqrt(weights @ (step.model - posterior.model) ** 2 / weights.sum())
        if step.gain > 0.4 * promised and stride < LONGEST_STRIDE:
            break
        damping = 4 * damping + 1
    return step, damping


def _rehearse(posterior: Posterior, change: Floats) -> _Step:
    site, offsets = posterior.site, posterior.offsets + change
    values = posterior.prior[0] + posterior.spread * offsets
    model = site.clip(posterior.sketch.draw(site.canvas, values[None])[0])
    difference = (model - posterior.model).astype(posterior.jacobian.dtype)
    residuals = posterior.residuals - posterior.jacobian @ difference
    return _Step(offsets, model, residuals, _gain(posterior, residuals, offsets))


def _gain(posterior: Posterior, residuals: Floats, offsets: Floats) -> float:
    misfit = (posterior.residuals @ posterior.residuals - residuals @ residuals) / posterior.noise
    return float(misfit + posterior.offsets @ posterior.offsets - offsets @ offsets)
