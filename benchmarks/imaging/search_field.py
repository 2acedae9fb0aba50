"""Field lines have no truth, so the search is judged there on readings that it has not seen."""

import numpy as np
from scipy.stats import gmean

import backsolve
from benchmarks.imaging.lines import field_lines
from benchmarks.pages import publish, table

FEWEST_READINGS = 100


def held_out_misfits(survey):
    """Local and search: the root mean square, in errors, of a random fifth of the readings.

    Readings that a local inversion of the whole line rejects as wild are not judged.
    """
    whole = backsolve.invert(survey, method="local")
    hidden = np.random.default_rng(0).random(len(survey.readings)) < 0.2
    section, judged = (
        backsolve.invert(survey.take(~hidden)),
        survey.take(hidden & whole.verdict.kept),
    )
    value, error = judged.readings[["value", "error"]].to_numpy(dtype=float).T
    residuals = ((value - s.predict(judged)) / error for s in (section.plain, section))
    return *(float(np.sqrt(np.mean(r**2))) for r in residuals), section.plain.status, section.status


def main():
    rows = []
    for name, survey in field_lines().items():
        if survey.valid.sum() >= FEWEST_READINGS:
            local, search, *statuses = held_out_misfits(survey)
            rows.append((name, " / ".join(statuses), local, search, search / local))
            print(*rows[-1], flush=True)
    rows.append(("Geometric mean", "", "", "", float(gmean([row[-1] for row in rows]))))
    header = "Line", "Status, local / search", "local", "search", "search / local"
    publish("search-field", table(header, rows))


if __name__ == "__main__":
    main()
