"""The smoothest earth that fits the readings to their errors."""

from dataclasses import replace
from functools import cached_property

import numpy as np

from backsolve.arrays import Flags, Floats, Integers
from backsolve.imaging.local.descent import Descent
from backsolve.imaging.local.inversion import Inversion
from backsolve.imaging.local.misfit import Misfit
from backsolve.imaging.local.robust import WILD, robust_weights, scatter_of, wild
from backsolve.imaging.local.roughness import Roughness
from backsolve.imaging.local.smoothing import Smoothing
from backsolve.imaging.local.start import Limits, Start, log_limits, start_model
from backsolve.imaging.physics import physics_of
from backsolve.imaging.reciprocals import merge_reciprocals, twins_of
from backsolve.imaging.survey import ErrorModel, Survey
from backsolve.running.threads import with_one_blas_thread

# Errors that Backsolve chose itself may be raised by at most this factor.
ERROR_CEILING = 2.5
# A fit this close is left as it is.
CLOSE_CHI2 = 1.05
MOST_ITERATIONS = 40
# The iterations have settled when they lower the cost by less than this share.
SETTLED = 0.015
# Refraction carries the trend of its top two layers up to the ground, so that trend is held firmer.
ROUGHNESS = {
    "resistivity": {"layering": 4.0, "stiffening": 0.3},
    "refraction": {"layering": 2.0, "stiffening": 0.5, "crust": 4.0},
}


class _Frozen(Survey):
    """A survey that nobody will edit. Reading its table afresh is a tenth of a small inversion."""

    @cached_property
    def layout(self) -> Integers:
        return super().layout

    @cached_property
    def valid(self) -> Flags:
        return super().valid


@with_one_blas_thread
def invert_locally(survey: Survey, *, start: Start = None, limits: Limits = None) -> Inversion:
    """start: a value, or a function of x and z. limits: (least, greatest). Both in user units."""
    bounds = log_limits(limits)
    frozen = _Frozen(**vars(survey))
    merged, rows = _merge(frozen)
    physics_type = physics_of(survey)
    grid = physics_type.choose_grid(merged)
    physics, quick = physics_type(merged, grid), physics_type(merged, grid, draft=True)
    observed, errors = physics.observed()
    reference = np.clip(start_model(start, physics), *bounds)
    roughness = Roughness.of(grid, **ROUGHNESS[survey.kind])
    descent = Descent(Misfit(quick, observed, 1 / errors), reference, reference, roughness, bounds)
    smoothing, values = _converge(descent, Misfit(physics, observed, 1 / errors))

    predicted = np.where(rows >= 0, values[rows], np.nan)
    predicted *= _signs(frozen) * _signs(merged)[rows]
    readings, valid = survey.readings, frozen.valid
    residuals = ((readings["value"].to_numpy() - predicted) / readings["error"].to_numpy())[valid]
    rejected = np.zeros(len(valid), dtype=bool)
    rejected[valid] = wild(residuals)
    survey, factor = _raise_errors(survey, float(np.mean(residuals[~rejected[valid]] ** 2)))
    trust = robust_weights((descent.misfit.observed - descent.response) / errors)
    weights = trust / errors / factor
    return Inversion(
        survey=survey,
        rejected=rejected,
        misfit=Misfit(physics, observed, weights),
        draft=replace(descent.misfit, weights=weights),
        model=descent.model,
        reference=reference,
        roughness=roughness,
        smoothing=smoothing / factor**2,
        limits=bounds,
        solves=descent.solves,
        predicted=predicted,
    )


def _merge(survey: Survey) -> tuple[Survey, Integers]:
    """Merge reciprocals, in an order that does not depend on the file's."""
    merged, rows = merge_reciprocals(survey)
    layout = merged.layout
    order = np.lexsort(np.sort(np.where(layout >= 0, merged.stations[layout, 0], np.inf)).T[::-1])
    return merged.take(order), np.where(rows >= 0, order.argsort()[rows], -1)


def _signs(survey: Survey) -> Floats:
    if survey.kind == "refraction":
        return np.ones(len(survey.readings))
    return twins_of(survey.stations, survey.layout, survey.remotes).sign


def _converge(descent: Descent, accurate: Misfit) -> tuple[float, Floats]:
    """Iterate on the draft physics, shifted now and then to agree with the accurate one.

    Gives the final smoothing, and the accurate prediction of each reading.
    """
    count = len(accurate.observed)

    def reweigh() -> float:
        residuals = accurate.weights * (descent.misfit.observed - descent.response)
        weights = accurate.weights * robust_weights(residuals)
        descent.misfit = replace(descent.misfit, weights=weights)
        # A reading that is only just wild may yet be fitted.
        return float(np.mean(residuals[np.abs(residuals) < 2 * WILD * scatter_of(residuals)] ** 2))

    def correct() -> Floats:
        values = accurate.physics.predict(descent.model)
        shift = descent.response - accurate.physics.as_data(values)
        descent.misfit = replace(descent.misfit, observed=accurate.observed + shift)
        descent.solves += 1
        return values

    chi2 = reweigh()
    smoothing = Smoothing(count, max(count * chi2 / 200, 1))
    values, gains = None, [1.0]
    for _ in range(MOST_ITERATIONS):
        tangent = descent.tangent(smoothing.value)
        trust = descent.misfit.weights / accurate.weights
        gains.append(descent.advance(smoothing.update(tangent, trust), tangent))
        chi2 = reweigh()
        # One poor step, as when rays jump, says nothing of the next: its damping is new.
        settled = max(gains[-2:]) < SETTLED or (gains[-1] < 4 * SETTLED and chi2 < CLOSE_CHI2)
        if settled or (values is None and (gains[-1] < 0.5 or chi2 < 2)):
            values, before = correct(), chi2
            chi2 = reweigh()
            if settled and chi2 < max(1.03 * before, CLOSE_CHI2):
                return smoothing.value, values
    return smoothing.value, correct()


def _raise_errors(survey: Survey, chi2: float) -> tuple[Survey, float]:
    """Errors that were assumed, or that only reciprocals gave, grow to the misfit that is left."""
    source = survey.error_model.source
    if source not in ("assumed", "reciprocals") or chi2 <= CLOSE_CHI2:
        return survey, 1.0
    factor = min(round(chi2**0.5, 2), ERROR_CEILING)
    readings = survey.readings.assign(error=factor * survey.readings["error"])
    model = ErrorModel(source, f"{survey.error_model.description}, raised {factor:g} times")
    return replace(survey, readings=readings, error_model=model), factor
