"""Surveys out, in the unified data format that pyGIMLi also reads."""

from pathlib import Path

import numpy as np

from backsolve.imaging.survey import Survey
from backsolve.tables.text import FilePath


def write_unified(survey: Survey, path: FilePath) -> None:
    """Dropped readings are kept, marked as not valid. The format has no place for `remotes`."""
    value, error = (survey.readings[name].to_numpy(dtype=float) for name in ("value", "error"))
    names = "s g t err"
    if survey.kind == "resistivity":
        names = "a b m n r err"
        error = np.divide(error, np.abs(value), out=np.zeros(len(value)), where=survey.valid)
    columns = [*(survey.layout + 1).T, value, error]
    if not survey.valid.all():
        names += " valid"
        columns.append(survey.valid)
    with Path(path).open("w", encoding="ascii") as file:
        for table, header in ((survey.stations, "x z"), (np.column_stack(columns), names)):
            finite = np.nan_to_num(table, posinf=0, neginf=0)
            np.savetxt(file, finite, "%.12g", "\t", header=f"{len(table)}\n# {header}", comments="")
        file.write("0\n")
