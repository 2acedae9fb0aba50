"""The report of a calibration."""

from collections import Counter
from collections.abc import Mapping
from functools import partial
from typing import Any

import numpy as np

from backsolve.calibration.results import Fits
from backsolve.reporting.fits import cohort, single, tables
from backsolve.reporting.fits.gallery import draw_gallery, examples
from backsolve.reporting.page import record, render
from backsolve.reporting.sheet import Margins, Sheet
from backsolve.reporting.wording import number

MOST_PANELS = 12
MOST_CURVE_OUTPUTS = 3
LONG_CURVE = 150
INCHES_PER_LETTER = 0.063


def page(fits: Fits) -> str:
    summary = fits.summary()
    found = [fit.finding for fit in fits.cases if fit.finding]
    return render(
        "fits.html",
        **facts(fits, summary),
        figures={name: sheet.svg() for name, sheet in _sheets(fits).items()} if found else {},
        curves={name: (s.svg(), len(s.panels)) for name, s in _curve_sheets(fits).items()},
        gallery=draw_gallery(fits),
        targets=tables.targets(fits),
        parameters=tables.parameters(fits) if found else None,
        failures=tables.failures(fits),
        cases=tables.cases(fits),
        on_a_bound=int(tables.on_a_bound(fits).any(axis=1).sum()),
        rivalled=[fit.case.name for fit in fits.cases if fit.finding and fit.finding.rivals],
        most_panels=MOST_PANELS,
        most_rows_with_intervals=tables.MOST_ROWS_WITH_INTERVALS,
        record=_inputs(fits) + record(summary),
    )


def facts(fits: Fits, summary: Mapping[str, Any]) -> dict[str, Any]:
    """What the verdict is written from."""
    flags, names = tables.undetermined(fits), fits.problem.box.names
    counts = flags.sum(axis=0)
    return {
        "summary": summary,
        "statuses": summary["statuses"],
        "attempted": summary["cases"] - summary["statuses"]["incomplete"],
        "found": len(flags),
        "remarks": Counter(fit.remark for fit in fits.cases if fit.remark and fit.status == "met"),
        "free": len(names),
        "open_cases": int(flags.any(axis=1).sum()),
        "open_names": [names[i] for i in np.argsort(-counts, kind="stable") if counts[i]],
    }


def _sheets(fits: Fits) -> dict[str, Sheet]:
    found = sum(fit.finding is not None for fit in fits.cases)
    panels = [partial(cohort.parameter, fits, n) for n in fits.problem.box.names[:MOST_PANELS]]
    named = found <= cohort.MOST_NAMED_CASES
    height = 0.15 + 0.125 * found if named else 1.25
    longest = max(len(fit.case.name) for fit in fits.cases if fit.finding)
    left = 0.2 + INCHES_PER_LETTER * min(longest, cohort.LONGEST_NAME) if named else 0.3
    columns = 2 if len(panels) in (1, 2, 4) or left > 1 else 3
    sheets = {"parameters": Sheet(panels, height, columns, Margins(left, 0.2, 0.08, 0.45))}
    if len(fits.cases) > 1:
        sheets["learning"] = Sheet([partial(cohort.learning_curve, fits)], 1.5)
        outputs = cohort.measured_outputs(fits, curves=False)[:MOST_PANELS]
        columns = 3 if len(outputs) in (1, 2, 3, 5, 6, 9) else 4
        panels = [partial(cohort.fitted, fits, name) for name in outputs]
        if panels:
            sheets["fitted"] = Sheet(panels, 1.6 if columns == 3 else 1.1, columns)
    return sheets


def _curve_sheets(fits: Fits) -> dict[str, Sheet]:
    sheets = {}
    outputs = cohort.measured_outputs(fits, curves=True)[:MOST_CURVE_OUTPUTS]
    for output in outputs:
        cases = [
            fit
            for fit in fits.cases
            if fit.finding and output in fit.case.targets and fit.case.targets[output].is_curve
        ]
        wide = len(cases) == 1 or len(cases[0].case.targets[output].observed) > LONG_CURVE
        chosen = examples(cases, max(3, (4 if wide else MOST_PANELS) // len(outputs)))
        chosen = cases if len(chosen) == len(cases) else chosen
        panels = [partial(single.curve, fits, fit.case.name, output) for fit in chosen]
        columns = 2 if len(chosen) in (2, 4) else 3
        sheets[output] = Sheet(panels, 2.2 if len(cases) == 1 else 1.05, 1 if wide else columns)
    return sheets


def _inputs(fits: Fits) -> list[tuple[str, str]]:
    given, table = fits.problem.parameters.items(), fits.cohort
    lists = {
        "target columns": table.target_columns,
        "context columns": table.context_columns,
        "other columns": table.other_columns,
        "noise": [f"{name}: {noise}" for name, noise in fits.problem.noise.items()],
        "held parameters": [f"{n}={number(p.fixed, 9)}" for n, p in given if p.fixed is not None],
    }
    return [(name, ", ".join(items)) for name, items in lists.items() if items]
