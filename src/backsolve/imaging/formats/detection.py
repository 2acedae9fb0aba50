"""Choose a reader by what a file holds, whatever it is called."""

import numpy as np

from backsolve import limits
from backsolve.errors import InputError
from backsolve.imaging.formats import (
    lund,
    plain,
    plotrefa,
    protocol,
    pyrefra,
    res2dinv,
    supersting,
    syscal,
    terrameter,
    unified,
)
from backsolve.imaging.formats.lines import Lines
from backsolve.imaging.formats.recording import Recording
from backsolve.tables.text import FilePath, read_sheets

# Those known by their words come before those known only by their shape.
_READERS = (
    supersting,
    lund,
    terrameter,
    syscal,
    plotrefa,
    unified,
    res2dinv,
    protocol,
    plain,
    pyrefra,
)


def read_recording(path: FilePath) -> Recording:
    sheets = read_sheets(path)
    found = []
    for name, text in sheets.items():
        limits.SURVEY_LINES.check(text.count("\n"), name)
        lines = Lines(text, name)
        for reader in _READERS:
            lines.place = 0
            if reader.recognises(lines):
                found.append((reader, lines))
                break
    if not found:
        raise InputError(
            f"{path}: not a survey in a known format, or cut short. Backsolve reads the unified "
            "format (.dat, .ohm, .sgt), Res2DInv, Syscal Prosys exports, ABEM Terrameter LS and "
            "Lund, AGI SuperSting, R2 protocol, Geometrics .vs, PyRefra, and tables with the "
            "columns a_x b_x m_x n_x r or shot_x geophone_x t."
        )
    if len(found) > 1:
        raise InputError(f"{path}: {len(found)} sheets hold readings. Save each by itself.")
    reader, lines = found[0]
    lines.place = 0
    with np.errstate(all="ignore"):  # readings that come out as NaN are dropped later, by name
        return reader.read(lines)
