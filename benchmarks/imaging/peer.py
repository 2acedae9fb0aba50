"""pyGIMLi on a Backsolve survey: the same readings and the same errors."""

import contextlib
import hashlib
import io
import json
import logging
import os
import time
from pathlib import Path

import numpy as np

import backsolve
from benchmarks import DATA

# The errors and options of pyGIMLi's examples. 100 µV at its usual 0.1 A is 0.001 ohm.
EXAMPLES = {
    "unified/bedrock.dat": (
        "2.5% + 0.001",
        {"paraDepth": 70, "quality": 34.2, "paraMaxCellSize": 1000, "zWeight": 0.15, "lam": 30},
    ),
    "sgt/koenigsee.sgt": (
        "3%",
        {"secNodes": 3, "paraMaxCellSize": 5, "zWeight": 0.2, "vTop": 500, "vBottom": 5000},
    ),
}


def container(survey):
    """The valid readings as pyGIMLi holds them. It takes every remote to be infinitely far."""
    import pygimli as pg
    from pygimli.physics import ert, traveltime

    pg.setLogLevel(logging.ERROR)
    survey = survey.take(survey.valid)
    layout = survey.layout
    places, rows = np.unique(survey.stations[layout[layout >= 0]], axis=0, return_inverse=True)
    layout[layout >= 0] = rows.ravel()
    value, error = (survey.readings[name].to_numpy(copy=True) for name in ("value", "error"))
    seismic = survey.kind == "refraction"
    data = traveltime.DataContainerTT() if seismic else pg.DataContainerERT()
    for place in places:
        data.createSensor(place)
    data.resize(len(layout))
    for name, column in zip("sg" if seismic else "abmn", layout.T, strict=True):
        data[name] = column.astype(float)
    data["valid"] = np.ones(len(layout))
    if seismic:
        data["t"], data["err"] = value, error
        return data
    data["k"] = ert.createGeometricFactors(
        data, numerical=bool(np.ptp(places[:, 1])), skipCache=True
    )
    data["rhoa"], data["err"] = np.abs(value * np.array(data["k"])), error / np.abs(value)
    return data


def plain_inversion(survey):
    """CPU seconds, chi² and predicted over measured values, of `invert()` with no options.

    Geometric factors are not timed.
    """
    valid = survey.take(survey.valid)
    numbers = [valid.stations[valid.layout], valid.readings[["value", "error"]].to_numpy()]
    key = hashlib.sha256(b"".join(part.astype("f4").tobytes() for part in numbers)).hexdigest()
    return _remembered(key[:16], lambda: _invert(survey))


def example_inversion(name):
    """CPU seconds and chi² on a file of `EXAMPLES`, with the settings of pyGIMLi's own example."""
    error, options = EXAMPLES[name]
    survey = backsolve.read_survey(DATA / "surveys" / name, error=error)
    return _remembered(Path(name).stem, lambda: _invert(survey, **options))


def uniform_resistances(survey):
    """Each reading over ground of 1 ohm m, from quadratic elements on a fine triangle mesh."""
    from pygimli import meshtools
    from pygimli.physics import ert

    with contextlib.redirect_stdout(io.StringIO()):
        data = container(survey)
        outline = meshtools.createParaMeshPLC(data, paraDX=0.1, paraMaxCellSize=1, boundary=10)
        mesh = meshtools.createMesh(outline, quality=34).createP2()
        simulated = ert.simulate(mesh, data, res=1.0, sr=False, calcOnly=True, verbose=False)
    return np.array(simulated["u"]) / np.array(simulated["i"])


def _remembered(key, measure):
    """If BACKSOLVE_PEER_CACHE names a folder, results are kept there and used again."""
    folder = os.environ.get("BACKSOLVE_PEER_CACHE")
    if not folder:
        return measure()
    kept = Path(folder) / f"{key}.json"
    if not kept.exists():
        kept.parent.mkdir(parents=True, exist_ok=True)
        kept.write_text(json.dumps(measure()))
    return json.loads(kept.read_text())


def _invert(survey, **options):
    from pygimli.physics import ert, traveltime

    manager_type = traveltime.TravelTimeManager if survey.kind == "refraction" else ert.ERTManager
    with contextlib.redirect_stdout(io.StringIO()):
        data = container(survey)
        start = time.process_time()
        manager = manager_type(data)
        manager.invert(**options)
        seconds = time.process_time() - start
    measured = np.array(data["t" if survey.kind == "refraction" else "rhoa"])
    ratios = np.array(manager.inv.response) / measured
    return {"seconds": seconds, "chi2": float(manager.inv.chi2()), "ratios": ratios.tolist()}
