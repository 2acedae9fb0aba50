"""The smoothest earth that fits the readings to their errors."""

from dataclasses import dataclass

import numpy as np
from scipy.linalg import cho_factor, cho_solve, eigh
from scipy.sparse import csr_array

from backsolve.arrays import Flags, Floats
from backsolve.imaging.local.misfit import Misfit
from backsolve.imaging.local.roughness import Roughness
from backsolve.imaging.physics import physics_of
from backsolve.imaging.survey import Survey


@dataclass(frozen=True, eq=False)
class Inversion:
    """What the local solver ends on, and all that a search needs to carry on from it.

    survey: every reading, with the errors that were used.
    rejected: per reading, whether it was left out as wild.
    misfit: of the readings inverted, with their robust weights, on the accurate physics.
    draft: the same on the quick physics, with `observed` shifted so that both agree at `model`.
    The cost is ``|residuals|**2 + smoothing * roughness(model - reference)``.
    limits: the least and greatest logarithm that a cell may take.
    """

    survey: Survey
    rejected: Flags
    misfit: Misfit
    draft: Misfit
    model: Floats
    reference: Floats
    roughness: Roughness
    smoothing: float
    limits: tuple[float, float]
    solves: int

    def visibility(self) -> Floats:
        """Per cell, from 1 where the readings see the ground well to 0; under 0.5 is unseen."""
        grid = self.misfit.physics.grid
        jacobian = self.draft.linearise(self.model)[1]
        density = np.asarray(abs(jacobian).sum(axis=0)) / grid.areas
        return np.clip(1 + np.log10(density / density.max() + 1e-12) / 6, 0, 1)

    def deviation(self) -> Floats:
        """Per cell, the linearised standard deviation of the model."""
        jacobian = _dense(self.draft.linearise(self.model)[1])
        hessian = jacobian.T @ jacobian + self.smoothing * self.roughness.matrix().toarray()
        return np.sqrt(np.diag(np.linalg.inv(hessian)))


def invert_locally(survey: Survey) -> Inversion:
    kept = survey.take(survey.valid)
    physics_type = physics_of(survey)
    grid = physics_type.choose_grid(kept)
    physics, quick = physics_type(kept, grid), physics_type(kept, grid, draft=True)
    observed, errors = physics.observed()
    misfit = Misfit(physics, observed, 1 / errors)
    model = reference = physics.starting_model()
    roughness = Roughness.of(grid, layering=2.0)
    penalty = roughness.matrix().toarray()
    factor = cho_factor(penalty)
    residuals, jacobian = misfit.linearise(model)
    solves, smoothing = 1, 1.0
    for _ in range(12):
        jacobian = _dense(jacobian)
        spread = cho_solve(factor, jacobian.T)
        strengths, directions = eigh(jacobian @ spread)
        data = directions.T @ (residuals + jacobian @ (model - reference))
        target = max(1.0, 0.1 * np.mean(residuals**2))
        for smoothing in np.geomspace(1e5, 0.1, 80):
            if np.mean((data * smoothing / (strengths + smoothing)) ** 2) <= target:
                break
        step = reference + spread @ (directions @ (data / (strengths + smoothing))) - model
        before = residuals @ residuals + smoothing * (model - reference) @ penalty @ (
            model - reference
        )
        for share in (1.0, 0.5, 0.2):
            trial = model + share * step
            residuals, jacobian = misfit.linearise(trial)
            solves += 1
            after = residuals @ residuals + smoothing * (trial - reference) @ penalty @ (
                trial - reference
            )
            if after < before:
                break
        model = trial
        if after > 0.98 * before:
            break
    shift = quick.response(model) - physics.response(model)
    draft = Misfit(quick, observed + shift, misfit.weights)
    rejected = np.zeros(len(survey.readings), dtype=bool)
    limits = (-np.inf, np.inf)
    return Inversion(
        survey, rejected, misfit, draft, model, reference, roughness, smoothing, limits, solves
    )


def _dense(jacobian: Floats | csr_array) -> Floats:
    return (jacobian.toarray() if isinstance(jacobian, csr_array) else jacobian).astype(float)
