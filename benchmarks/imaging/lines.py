"""The public lines, and the earths that pyGIMLi simulated."""

import json

import numpy as np
import pandas as pd

import backsolve
from benchmarks import DATA


def field_lines():
    """Every 2D surface line, by its path under surveys/."""
    lines = {}
    for answer in json.loads((DATA / "surveys/answers.json").read_text(encoding="utf-8")):
        try:
            lines[answer["file"]] = backsolve.read_survey(DATA / "surveys" / answer["file"])
        except backsolve.InputError:
            continue
    return lines


def known_earths():
    """Each survey with its truth, a table of x, z and value."""
    earths = {}
    for truth in sorted((DATA / "earths").glob("*.truth.csv")):
        name = truth.name.split(".")[0]
        (path,) = (p for p in truth.parent.glob(f"{name}.*") if p.suffix in (".dat", ".sgt"))
        earths[name] = backsolve.read_survey(path), pd.read_csv(truth).to_numpy().T
    return earths


def section_error(section, x, z, truth):
    """The root mean square of log10(section / truth)."""
    return float(np.sqrt(np.nanmean(np.log10(section.sample(x, z) / truth) ** 2)))
