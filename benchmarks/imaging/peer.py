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
    """CPU seconds and chi² of `invert()` with no options. Geometric factors are not timed.

    If BACKSOLVE_PEER_CACHE names a folder, results are kept there and used again.
    """
    folder = os.environ.get("BACKSOLVE_PEER_CACHE")
    if not folder:
        return _invert(survey)
    valid = survey.take(survey.valid)
    numbers = [valid.stations[valid.layout], valid.readings[["value", "error"]].to_numpy()]
    key = hashlib.sha256(b"".join(part.astype("f4").tobytes() for part in numbers)).hexdigest()
    kept = Path(folder) / f"{key[:16]}.json"
    if not kept.exists():
        kept.parent.mkdir(parents=True, exist_ok=True)
        kept.write_text(json.dumps(_invert(survey)))
    return json.loads(kept.read_text())


def _invert(survey):
    from pygimli.physics import ert, traveltime

    manager_type = traveltime.TravelTimeManager if survey.kind == "refraction" else ert.ERTManager
    with contextlib.redirect_stdout(io.StringIO()):
        data = container(survey)
        start = time.process_time()
        manager = manager_type(data)
        manager.invert()
    return {"seconds": time.process_time() - start, "chi2": float(manager.inv.chi2())}
