"""How far each reading can be trusted."""

from dataclasses import replace

import numpy as np

from backsolve.arrays import Floats
from backsolve.errors import InputError
from backsolve.imaging.reciprocals import valid_pairs
from backsolve.imaging.survey import ErrorModel, Survey
from backsolve.margin import Margin

FEWEST_PAIRS = 10
# Of each resistance, or of the median travel time.
ASSUMED_SHARE = 0.03
# Reciprocals cannot show misplaced electrodes, or ground that changes beside the line.
LEAST_SHARE = 0.02
LEAST_TIME_SHARE = 0.01
# A larger error than this is more likely a number in another unit.
LARGEST_SHARE = 0.3
# A voltage noise of 0.1 mV at a current of 0.1 A is usual, but conductive ground is surveyed with
# more current. So the floor is at most this share of the weakest tenth of the readings.
RESISTANCE_FLOOR = 1e-3
WEAK_READING_SHARE = 0.02
_MEDIAN_OF_HALF_NORMAL = 0.6745


def with_errors(
    survey: Survey, *, stated: float | str | None = None, repeatability: bool = False
) -> Survey:
    """Replace the file's errors (NaN where it has none) with the best that can be had."""
    value, own = (survey.readings[name].to_numpy() for name in ("value", "error"))
    if stated is not None:
        margin = Margin.parse(stated, "error")
        survey = replace(survey, notes=survey.notes + _question_unit(survey, margin))
        return _with(survey, margin.around(value), ErrorModel("user", _phrase(survey, margin)))
    fitted = fit_reciprocals(survey)
    margin = _with_floor(survey, fitted)
    doubt = "are stacking deviations" if repeatability else _doubt(survey, fitted)
    if not doubt:
        error = np.where((own > 0) & np.isfinite(own), own, margin.around(value))
        return _with_own_errors(survey, error)
    if (own > 0).any():
        note = f"The file's errors (median {_typical(survey, own)}) {doubt}: not used."
        survey = replace(survey, notes=(*survey.notes, note))
    model = ErrorModel("reciprocals" if fitted else "assumed", _phrase(survey, margin))
    return _with(survey, margin.around(value), model)


def _with_own_errors(survey: Survey, error: Floats) -> Survey:
    sizes, valid, floor = np.abs(survey.readings["value"].to_numpy()), survey.valid, ""
    if survey.kind == "resistivity" and _trails_off(error[valid] / sizes[valid]):
        error = np.maximum(error, LEAST_SHARE * sizes)
        floor = f", raised to at least {LEAST_SHARE:.0%}"
    return _with(survey, error, ErrorModel("file", f"median {_typical(survey, error)}{floor}"))


def _with(survey: Survey, error: Floats, model: ErrorModel) -> Survey:
    return replace(survey, readings=survey.readings.assign(error=error), error_model=model)


def _question_unit(survey: Survey, stated: Margin) -> tuple[str, ...]:
    """Any section fits within an error that was meant as per cent or ms, but not written so."""
    sizes = np.abs(survey.readings["value"].to_numpy()[survey.valid])
    if stated.absolute <= LARGEST_SHARE * np.median(sizes):
        return ()
    picks = survey.kind == "refraction"
    given = f"{stated.absolute:g} {'s' if picks else 'ohm'}"
    fix = "Write 0.5 ms as 0.0005, and a share" if picks else "Write a share"
    if stated.absolute > sizes.max():
        raise InputError(f'error: {given} is more than the largest reading. {fix} as "3%".')
    share = stated.absolute / np.median(sizes)
    return (f'The error of {given} is {share:.0%} of the median reading. {fix} as "3%".',)


def fit_reciprocals(survey: Survey) -> Margin | None:
    """The standard deviation of one reading, from how pairs differ. None if there are too few."""
    values = valid_pairs(survey)[1]
    misfit = np.abs(values[:, 0] - values[:, 1]) / np.sqrt(2)
    size = np.abs(values).mean(axis=1)
    # Pairs that agree to rounding were copied or computed, not measured twice.
    if len(values) < FEWEST_PAIRS or np.mean(misfit <= 1e-9 * size) > 0.9:
        return None
    if survey.kind == "refraction":
        return Margin(absolute=_deviation(misfit))
    bins = np.array_split(size.argsort(), np.clip(len(size) // 20, 1, 12))
    sizes = np.array([np.median(size[rows]) for rows in bins])
    spreads = np.array([_deviation(misfit[rows] / size[rows]) for rows in bins]).clip(1e-6)
    if len(bins) >= 3:
        design = np.column_stack([np.ones(len(bins)), 1 / sizes]) / spreads[:, None]
        share, absolute = np.linalg.lstsq(design, np.ones(len(bins)))[0]
        if absolute > 0:
            return Margin(max(float(share), 0), float(absolute))
    return Margin(_deviation(misfit / size))


def _deviation(misfits: Floats) -> float:
    """Root mean square, without the blunders."""
    sizes = np.abs(misfits)
    cut = max(4 * np.median(sizes) / _MEDIAN_OF_HALF_NORMAL, np.quantile(sizes, 0.75))
    return float(np.sqrt(np.mean(sizes[sizes <= cut] ** 2)))


def pick_scatter(survey: Survey) -> float:
    """Seconds by which a pick departs from the line through its neighbours in the same shot."""
    valid = survey.take(survey.valid)
    shot, x = valid.stations[valid.layout, 0].T
    order = np.lexsort((x, shot))
    shot, x, time = shot[order], x[order], valid.readings["value"].to_numpy()[order]
    steps = np.diff(x)
    inner = (shot[:-2] == shot[2:]) & ((x[:-2] > shot[2:]) | (x[2:] < shot[2:]))
    inner &= (steps[:-1] > 0) & (steps[1:] > 0)
    if not inner.any():
        return 0
    share = steps[:-1][inner] / (x[2:] - x[:-2])[inner]
    departure = time[1:-1][inner] - (1 - share) * time[:-2][inner] - share * time[2:][inner]
    return _deviation(departure / np.sqrt(1 + share**2 + (1 - share) ** 2))


def _with_floor(survey: Survey, fitted: Margin | None) -> Margin:
    sizes = np.abs(survey.readings["value"].to_numpy()[survey.valid])
    if survey.kind == "refraction":
        middle = float(np.median(sizes))
        if fitted:
            return Margin(absolute=max(fitted.absolute, LEAST_TIME_SHARE * middle))
        return Margin(absolute=float(np.hypot(pick_scatter(survey), ASSUMED_SHARE * middle)))
    if fitted:
        return Margin(max(fitted.share, LEAST_SHARE), fitted.absolute)
    floor = min(RESISTANCE_FLOOR, WEAK_READING_SHARE * np.quantile(sizes, 0.1))
    return Margin(ASSUMED_SHARE, float(f"{floor:.1g}"))


def _doubt(survey: Survey, fitted: Margin | None) -> str:
    """Why the file's errors are not credible, or ""."""
    value, own = (survey.readings[name].to_numpy()[survey.valid] for name in ("value", "error"))
    given = (own > 0) & np.isfinite(own)
    if given.mean() < 0.9:
        return "are missing or zero for many readings"
    value, own = np.abs(value[given]), own[given]
    if fitted and np.median(own / fitted.around(value)) < 0.5:
        return "are far smaller than the misfit of its reciprocals"
    if np.median(own / value) > LARGEST_SHARE:
        return "are too large to be errors of these readings"
    if survey.kind == "refraction":
        too_small = np.median(own) < 0.25 * pick_scatter(survey)
        return "are far smaller than the scatter of the picks" if too_small else ""
    if np.median(own / value) < LEAST_SHARE and _trails_off(own / value):
        return "are too small for a 2D model to meet"
    return ""


def _trails_off(shares: Floats) -> bool:
    """An error model has a floor, whereas deviations of single readings go down to nothing."""
    lowest, low, middle = np.quantile(shares, [0.02, 0.1, 0.5]).round(6)
    return bool(low < 0.01 and lowest < max(0.001, min(0.005, 0.6 * middle)))


def _phrase(survey: Survey, margin: Margin) -> str:
    if not margin.absolute:
        return str(margin)
    if survey.kind == "refraction":
        return f"{replace(margin, absolute=1000 * margin.absolute)} ms"
    return f"{margin} ohm"


def _typical(survey: Survey, error: Floats) -> str:
    known = survey.valid & np.isfinite(error)
    if survey.kind == "refraction":
        return f"{1000 * np.median(error[known]):.3g} ms"
    return f"{100 * np.median(error[known] / survey.readings['value'].abs()[known]):.2g}%"
