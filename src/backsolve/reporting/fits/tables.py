"""The tables of a calibration's report."""

import math
from collections import defaultdict
from itertools import compress

import numpy as np
from markupsafe import Markup

from backsolve.arrays import Flags
from backsolve.calibration.problem import SUFFIXES
from backsolve.calibration.results import CaseFit, Fits, is_on_a_bound
from backsolve.calibration.run import Run
from backsolve.calibration.simulators.base import FILES_KEPT
from backsolve.reporting.fits.cohort import comparison, measured_outputs
from backsolve.reporting.page import Table, breakable, status_cell
from backsolve.reporting.wording import counted, hundredths, listed, number, shortened

MOST_ROWS = 10_000
MOST_ROWS_WITH_INTERVALS = 2_000
MOST_PARAMETER_COLUMNS = 10
MOST_REASONS = 10


def undetermined(fits: Fits) -> Flags:
    """(fitted cases, free parameters)"""
    flags = [fit.finding.undetermined for fit in fits.cases if fit.finding]
    return np.array(flags, dtype=bool).reshape(-1, len(fits.problem.box))


def on_a_bound(fits: Fits) -> Flags:
    points = [fit.finding.best.point for fit in fits.cases if fit.finding]
    return is_on_a_bound(np.reshape(points, (-1, len(fits.problem.box))))


def targets(fits: Fits) -> Table:
    """How near each output came. A curve counts as its root mean square."""
    alone, rows = len(fits.cases) == 1, []
    for name in measured_outputs(fits):
        misfits = np.array(
            [
                fit.case.targets[name].misfit(fit.finding.best.outputs[name])
                for fit in fits.cases
                if fit.finding and name in fit.case.targets
            ]
        )
        measured, difference, _ = comparison(fits, name)
        middle = [f"{len(misfits):,}", f"{(misfits <= 1).sum():,}"]
        if alone:
            pair = measured[0], measured[0] + difference[0]
            middle = [number(value, 4) if len(measured) == 1 else "curve" for value in pair]
        rms = number(np.sqrt(np.mean(difference**2)), 2)
        rows.append([name, fits.problem.margins[name], *middle, rms, hundredths(misfits.max())])
    middle = ["Measured", "Fitted"] if alone else ["Cases", "Within tolerance"]
    return Table(["Target", "Tolerance", *middle, "RMS difference", "Worst (tolerances)"], rows)


def parameters(fits: Fits) -> Table:
    alone, rows = len(fits.cases) == 1, []
    counts = undetermined(fits).sum(axis=0), on_a_bound(fits).sum(axis=0)
    for (name, given), *flags in zip(fits.problem.box.free.items(), *counts, strict=True):
        values = fits.table[name]
        ends, digits = (values.min(), values.max()), 3
        if alone:
            ends = fits.table[f"{name}_low"].min(), fits.table[f"{name}_high"].max()
            digits = 1 + _digits(values.min(), *ends)
        rows.append(
            [
                _heading(fits, name, " ({})"),
                _span(given.lower, given.upper),
                number(values.median(), digits),
                _span(*ends, digits),
                *(("yes" if count else "no") if alone else f"{count:,}" for count in flags),
            ]
        )
    middle = ["Value", "90% interval"] if alone else ["Median", "Range over cases"]
    return Table(["Parameter", "Bounds", *middle, "Not determined", "On a bound"], rows)


def failures(fits: Fits) -> Table:
    """Failed runs by reason, the commonest first, each with parameters that bring it about."""
    groups: dict[str, list[tuple[str, Run]]] = defaultdict(list)
    for fit in fits.cases:
        for run in fit.failures:
            # Each run of a program has its own folder, which failures.csv gives.
            reason = run.failure.partition(f"; {FILES_KEPT}")[0]
            groups[reason].append((fit.case.name, run))
    rows, box = [], fits.problem.box
    for reason in sorted(groups, key=lambda reason: -len(groups[reason]))[:MOST_REASONS]:
        names = list(dict.fromkeys(shortened(name, 40) for name, _ in groups[reason]))
        values = zip(box.names, box.values(groups[reason][0][1].point), strict=True)
        example = ", ".join(f"{name}={number(value, 4)}" for name, value in values)
        rows.append([reason, f"{len(groups[reason]):,}", listed(names, 4), example])
    return Table(["Reason", "Runs", "Cases", "First at"], rows, words=(0, 2, 3))


def cases(fits: Fits, most: int = MOST_ROWS) -> Table:
    """A row per case. If there are too many, those that were not met are listed first."""
    names = fits.problem.box.names[:MOST_PARAMETER_COLUMNS]
    table = fits.table.reset_index(drop=True)
    if len(table) > most:
        table = table.iloc[np.argsort((table["status"] == "met").to_numpy(), kind="stable")[:most]]
    values = np.stack([table[[f"{n}{end}" for n in names]] for end in SUFFIXES], -1)
    rows = []
    for row, numbers in zip(table.index, values.astype(float).tolist(), strict=True):
        fit = fits.cases[row]
        flags = fit.finding.undetermined if fit.finding else np.zeros(len(names), dtype=bool)
        cells = [
            _estimate(three, flag, len(table) <= MOST_ROWS_WITH_INTERVALS)
            for three, flag in zip(numbers, flags, strict=False)
        ]
        worst, note = _outcome(fit)
        status = status_cell(fit.status, note)
        rows.append([shortened(fit.case.name, 60), status, fit.runs, worst, *cells])
    headers = [_heading(fits, name, "<small>{}</small>") for name in names]
    return Table(["Case", "Status", "Runs", "Worst misfit", *headers], rows, words=(0, 1))


def _outcome(fit: CaseFit) -> tuple[str, str]:
    """The worst misfit and a note."""
    if fit.finding is None:
        return "", fit.why_unfitted
    misfits = fit.case.misfits(fit.finding.best.outputs)
    missed = list(compress(fit.case.targets, misfits > 1))
    notes = [f"misses {listed(missed, 3)}"] if missed else []
    if fit.finding.rivals:
        notes.append(counted(len(fit.finding.rivals), "other solution"))
    return hundredths(misfits.max()), "; ".join(filter(None, [*notes, fit.remark]))


def _estimate(numbers: list[float], is_open: bool, interval: bool) -> Markup:
    value, low, high = numbers
    if math.isnan(value):
        return Markup()
    digits = _digits(value, low, high)
    text = f"<i>{number(value)}</i>" if is_open else number(value, max(digits, 3))
    ends = (" to " if low < 0 else "\N{EN DASH}").join(number(end, digits) for end in (low, high))
    return Markup(f"{text}<small>{ends}</small>" if interval else text)


def _digits(value: float, low: float, high: float) -> int:
    """Enough to tell the ends of an interval apart."""
    narrowness = abs(value) / (high - low) if high > low else 100
    return min(7, 2 + int(math.log10(max(1, 3 * narrowness))))


def _span(low: float, high: float, digits: int = 4) -> str:
    return f"{number(low, digits)} to {number(high, digits)}"


def _heading(fits: Fits, name: str, unit_format: str) -> Markup:
    unit = fits.problem.parameters[name].unit
    return breakable(name) + (Markup(unit_format).format(unit) if unit else "")
