"""Activation times as shortest paths, and the QRS complex that they make in the limb leads."""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.csgraph import dijkstra

from backsolve.arrays import Floats
from backsolve.models.conduction.ventricles import ventricles

# What a case may say of its heart: the usual value, the least and the most.
ANATOMY = {
    "heart_scale": (1.0, 0.2, 3.0),
    "heart_tilt_deg": (45.0, -180.0, 180.0),
    "heart_rotation_deg": (0.0, -180.0, 180.0),
}
APEX_FORWARD = math.radians(30)  # out of the frontal plane
LEFT_VENTRICLE_BEHIND = math.radians(45)
# Einthoven's and Goldberger's leads: angle in the frontal plane, and gain.
LEADS = {"I": (0, 1.0), "II": (60, 1.0), "III": (120, 1.0)} | {
    name: (angle, math.sqrt(3) / 2) for name, angle in (("aVR", -150), ("aVL", -30), ("aVF", 90))
}
UPSTROKE = 3.0  # ms; it also smooths over the spacing of the points
MILLIVOLTS_PER_MM2 = 4e-4  # of wavefront; gives complexes of the usual size


def simulate(params: Mapping[str, float], case: Mapping[str, Any]) -> dict[str, float]:
    """The QRS lasts from first to last activation. Its axis is that of its net area."""
    times = activation_times(params, case)
    leftward, downward = -_frontal_dipole(case) @ times
    return {
        "qrs_duration_ms": float(times.max()),
        "qrs_axis_deg": math.degrees(math.atan2(downward, leftward)),
    }


def activation_times(params: Mapping[str, float], case: Mapping[str, Any]) -> Floats:
    """Of every point, in ms after the first."""
    heart = ventricles()
    seconds = heart.muscle_length / params["myocardium_speed"]
    speeds = params["left_purkinje_speed"], params["right_purkinje_speed"]
    for edges, length, speed in zip(heart.fast_edges, heart.fast_length, speeds, strict=True):
        seconds[edges] = np.minimum(seconds[edges], length / speed)
    his = len(heart.points)
    graph = csr_array((seconds, heart.neighbours, heart.row_starts), shape=(his + 1, his + 1))
    arrival = dijkstra(graph, indices=his)[:his]
    return 1000 * _anatomy(case, "heart_scale") * (arrival - arrival.min())


def limb_leads(
    params: Mapping[str, float], case: Mapping[str, Any]
) -> tuple[Floats, dict[str, Floats]]:
    """Times in ms, and each lead in mV."""
    times = activation_times(params, case)
    clock = np.linspace(-20, times.max() + 20, 200)
    depolarised = (1 + np.tanh((clock - times[:, None]) / UPSTROKE)) / 2
    leftward, downward = MILLIVOLTS_PER_MM2 * _frontal_dipole(case) @ depolarised
    return clock, {
        name: gain * (np.cos(np.radians(angle)) * leftward + np.sin(np.radians(angle)) * downward)
        for name, (angle, gain) in LEADS.items()
    }


def draw_leads(axes: Any, params: Mapping[str, float], case: Mapping[str, Any]) -> None:
    """The six limb leads, side by side on one scale."""
    clock, leads = limb_leads(params, case)
    width = 1.1 * (clock[-1] - clock[0])
    for place, (name, lead) in enumerate(leads.items()):
        axes.plot(clock + place * width, lead, color="C0", label=name)
    axes.set_xticks(clock.mean() + width * np.arange(len(leads)), list(leads))
    axes.set(xlabel=f"QRS complex ({clock[-1] - clock[0]:.0f} ms of each lead)", ylabel="mV")


def _frontal_dipole(case: Mapping[str, Any]) -> Floats:
    """(2, points): each point's share of the dipole, to the body's left and downward."""
    tilt = math.radians(_anatomy(case, "heart_tilt_deg"))
    turn = LEFT_VENTRICLE_BEHIND + math.radians(_anatomy(case, "heart_rotation_deg"))
    lengthwise = np.array([math.cos(tilt), math.sin(tilt)])
    upper_left = np.array([math.sin(tilt), -math.cos(tilt)])
    forward = -math.sin(APEX_FORWARD) * lengthwise
    seen_from_the_front = np.column_stack(
        [
            math.cos(turn) * upper_left - math.sin(turn) * forward,
            math.sin(turn) * upper_left + math.cos(turn) * forward,
            math.cos(APEX_FORWARD) * lengthwise,
        ]
    )
    return _anatomy(case, "heart_scale") ** 2 * seen_from_the_front @ ventricles().dipole


def _anatomy(case: Mapping[str, Any], name: str) -> float:
    usual, least, most = ANATOMY[name]
    value = math.nan if case.get(name) is None else float(case[name])
    if math.isnan(value):
        return usual
    if not least <= value <= most:
        raise ValueError(f"{name} is {value:g}, outside {least:g} to {most:g}. Usual: {usual:g}.")
    return value
