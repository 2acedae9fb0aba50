"""What a survey holds and what looks wrong, before any inversion."""

from dataclasses import asdict, dataclass
from typing import Any

import numpy as np

from backsolve.arrays import Flags
from backsolve.imaging.geometry import REMOTE, offsets, usual_spacing
from backsolve.imaging.reciprocals import reciprocal_pairs, valid_pairs
from backsolve.imaging.survey import Survey

SURFACE_ASSUMED = "All stations are taken to be on the surface, not buried or under water."
_FEWEST_FAULTS = 4
_MOST_SUSPECTS = 10
_SPIKE_ERRORS = 5
# Ground alone seldom makes a reading twice its neighbours.
_LEAST_SPIKE = np.log(2)


@dataclass(frozen=True)
class Suspect:
    role: str
    x: float
    reason: str


def describe(survey: Survey) -> dict[str, Any]:
    """Plain values, fit for JSON. Readings are numbered from 1, in the file's order."""
    layout, valid, value = survey.layout, survey.valid, survey.readings["value"].to_numpy()
    picks = survey.kind == "refraction"
    receivers = np.setdiff1d(layout[:, 1:] if picks else layout, REMOTE)
    if picks:
        apparent = offsets(survey.stations, layout)[valid] / value[valid]
        roles: dict[str, Any] = {"shots": len(set(layout[:, 0])), "geophones": len(receivers)}
    else:
        apparent = survey.factors[valid] * value[valid]
        roles = {"remote": _remotes(survey)}
    reasons = survey.readings["dropped"].to_numpy()
    return {
        "name": survey.name,
        "kind": survey.kind,
        "format": survey.format,
        "stations": len(survey.stations),
        **roles,
        "x_range_m": np.quantile(survey.stations[:, 0], [0, 1]).tolist(),
        "spacing_m": usual_spacing(survey.stations[receivers]),
        "relief_m": float(np.ptp(survey.stations[:, 1])),
        "readings": len(layout),
        "valid": int(valid.sum()),
        "apparent": {
            "unit": "m/s" if picks else "ohm m",
            "percentiles_5_50_95": np.percentile(apparent, [5, 50, 95]).tolist(),
        },
        "reciprocal_pairs": len(reciprocal_pairs(survey)[0]),
        "reciprocal_misfit": _reciprocal_misfit(survey),
        "error_model": asdict(survey.error_model),
        "dropped": {
            reason: (np.flatnonzero(reasons == reason) + 1).tolist()
            for reason in dict.fromkeys(reasons[~valid])
        },
        "suspects": [asdict(suspect) for suspect in find_suspects(survey)],
        "notes": [*survey.notes, SURFACE_ASSUMED],
    }


def _remotes(survey: Survey) -> list[str]:
    used = [name for name in "bn" if survey.readings[name].isna().any()]
    places = {name: f"x = {place[0]:g} m" for name, place in survey.remotes.items()}
    return [f"{name.upper()} at {places.get(name, 'infinity')}" for name in used]


def _reciprocal_misfit(survey: Survey) -> str:
    one, other = valid_pairs(survey)[1].T
    if not len(one):
        return ""
    if survey.kind == "refraction":
        return f"median misfit {1000 * np.median(np.abs(one - other)):.2g} ms"
    return f"median misfit {200 * np.median(np.abs((one - other) / (one + other))):.2g}%"


def find_suspects(survey: Survey) -> list[Suspect]:
    """Stations that have far more than their share of bad readings, and mistimed shots."""
    picks = survey.kind == "refraction"
    late = _mistimed_shots(survey) if picks else {}
    suspects = [
        Suspect(
            "shot", float(survey.stations[shot, 0]), f"{1000 * delay:+.2g} ms from its reciprocals"
        )
        for shot, delay in late.items()
    ]
    survey = survey.take(~np.isin(survey.layout[:, 0], list(late)))
    layout, bad = survey.layout, _bad_readings(survey)
    roles = {"shot": layout[:, :1], "geophone": layout[:, 1:]} if picks else {"electrode": layout}
    for role, stations in roles.items():
        # A bad station taints those it is used with, so blame one at a time.
        left = np.ones(len(bad), dtype=bool)
        for _ in range(_MOST_SUSPECTS):
            uses, faults = (
                np.bincount(stations[rows].ravel() + 1, minlength=len(survey.stations) + 1)[1:]
                for rows in (left, left & bad)
            )
            share = np.where(faults >= _FEWEST_FAULTS, faults / np.maximum(uses, 1), 0)
            worst = share.argmax()
            left &= (stations != worst).all(axis=1)
            if share[worst] < max(0.3, 2.5 * bad[left].sum() / max(left.sum(), 1)):
                break
            reason = f"{faults[worst]} of {uses[worst]} readings are dropped or out of line"
            suspects.append(Suspect(role, float(survey.stations[worst, 0]), reason))
    return suspects


def _bad_readings(survey: Survey) -> Flags:
    bad = ~survey.valid & (survey.readings["dropped"] != "zero offset").to_numpy()
    rows, values = reciprocal_pairs(survey)
    error = np.hypot(*survey.readings["error"].to_numpy()[rows].T)
    bad[rows[np.abs(values[:, 0] - values[:, 1]) > 3 * error]] = True
    bad[survey.valid] |= _spikes(survey.take(survey.valid))
    return bad


def _spikes(survey: Survey) -> Flags:
    """Readings far above or below both neighbours: the same array moved along, or the same shot."""
    value, error = survey.readings[["value", "error"]].to_numpy().T
    layout, x = survey.layout, survey.stations[:, 0]
    along: np.ndarray
    if survey.kind == "refraction":
        series, along, least = layout[:, :1], x[layout[:, 1]], _SPIKE_ERRORS * error
        series = np.column_stack([series, along > x[layout[:, 0]]])
    else:
        ranks = np.unique(x, return_inverse=True)[1][layout]
        series, along = np.where(layout == REMOTE, 0, ranks - ranks[:, :1]), ranks[:, 0]
        least = np.maximum(_LEAST_SPIKE, _SPIKE_ERRORS * error / np.abs(value))
        value = np.log(np.abs(value))
    order = np.lexsort((along, *series.T))
    before, here, after = order[:-2], order[1:-1], order[2:]
    low, high = np.sort([value[before], value[after]], axis=0)
    spikes = np.zeros(len(value), dtype=bool)
    spikes[here] = (series[before] == series[after]).all(axis=1) & (
        np.maximum(value[here] - high, low - value[here]) > least[here]
    )
    return spikes


def _mistimed_shots(survey: Survey) -> dict[int, float]:
    """A trigger delay moves all of a shot's picks against their reciprocals."""
    rows, values = valid_pairs(survey)
    shots = survey.layout[rows, 0].ravel()
    delays = (values - values[:, ::-1]).ravel()
    error = survey.readings["error"][survey.valid].median()
    late = {}
    for shot in np.unique(shots):
        own = delays[shots == shot]
        delay = np.median(own)
        if len(own) >= _FEWEST_FAULTS and abs(delay) > max(1.5 * error, own.std()):
            late[int(shot)] = float(delay)
    return late
