"""A column of measurements as targets, with their tolerances and noise."""

import numpy as np

from backsolve.arrays import Floats
from backsolve.calibration.case import Target
from backsolve.calibration.case_table import CaseTable, is_array
from backsolve.calibration.problem import Problem


def read_targets(
    table: CaseTable, problem: Problem, output: str, bars: str | None
) -> list[Target | None]:
    """One output's target for each case, or None. All points are one array, for speed."""
    curves = _curves(table, output)
    ends = np.cumsum([curve.size for curve in curves])
    values = np.concatenate(curves, axis=None)
    observed = ~np.isnan(values)
    margin = problem.margins[output]
    tolerance = margin.around(values)
    given = problem.noise.get(output)
    noise = tolerance
    if bars is not None:
        noise = _error_bars(table, bars, curves)
    elif given not in (None, "estimate"):
        noise = np.full(len(values), float(given))
    at_zero = f'a tolerance of {margin} is nothing at 0. Write "{margin} + 0.1" or so'
    for sizes, column, fault in (
        (tolerance, output, at_zero),
        (noise, bars or output, f'each measured "{output}" needs a positive error bar'),
    ):
        if (wrong := observed & ~(sizes > 0)).any():
            raise table.fault(int(ends.searchsorted(wrong.argmax(), "right")), column, fault)

    measured, tolerance, noise = values[observed], tolerance[observed], noise[observed]
    kept = np.append(0, observed.cumsum())[np.append(0, ends)].tolist()
    return [
        Target(
            measured[start:stop],
            tolerance[start:stop],
            noise[start:stop],
            observed[end - curve.size : end],
            is_curve=curve.ndim > 0,
            estimate_noise=given == "estimate" or (given is None and curve.ndim > 0),
            period=problem.periods.get(output),
        )
        if stop > start
        else None
        for curve, end, start, stop in zip(curves, ends.tolist(), kept[:-1], kept[1:], strict=True)
    ]


def _curves(table: CaseTable, column: str) -> list[Floats]:
    """One array per case; a number has no dimensions."""
    if any(map(is_array, table.columns[column])):
        return table.arrays(column)
    return list(table.numbers(column))


def _error_bars(table: CaseTable, column: str, curves: list[Floats]) -> Floats:
    bars = _curves(table, column)
    for row, (bar, curve) in enumerate(zip(bars, curves, strict=True)):
        if np.isnan(curve).all():
            bars[row] = curve
        elif bar.size == 1:
            bars[row] = np.full(curve.size, bar.item())
        elif bar.size != curve.size:
            raise table.fault(row, column, f"{bar.size} error bars for {curve.size} points")
    return np.concatenate(bars, axis=None)
