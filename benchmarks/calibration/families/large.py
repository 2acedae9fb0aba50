"""Five families with eight to thirty parameters."""

import math

import numpy as np
from numba import njit
from scipy.linalg import lapack

from backsolve import Parameter, Problem
from benchmarks.calibration.families.family import Family, numbered, quirks

PULSE_S = 600.0
READINGS_S = np.array([0.5, 4, 15, 60, 200, 600, 602, 615, 660, 900, 1800])


def battery(params, case):
    """A cell's voltage through a discharge pulse and a rest, from an equivalent circuit.

    Hidden: the shape of the open-circuit curve, the current sensor's gain, and the cell's warmth.
    """
    hidden = quirks(case["specimen"])
    current = case["amperes"] * (1 + 0.01 * hidden[0])
    cold = math.exp(2500 * (1 / (case["celsius"] + 273 + 2 * hidden[1]) - 1 / 298))
    loaded = np.minimum(READINGS_S, PULSE_S)
    charge = params["charge"] - current * loaded / 3600 / params["capacity_ah"]
    volts = 3.45 + 0.45 * charge + 0.28 * charge**3 - 0.5 * np.exp(-12 * charge)
    volts += 0.008 * hidden[2] * np.sin(7 * charge)
    kinetic = 0.0514 * math.asinh(current * cold / (2 * params["exchange_a"]))
    volts -= (current * params["series_ohm"] + kinetic) * (READINGS_S <= PULSE_S)
    for branch in ("fast", "slow"):
        lag = params[f"{branch}_s"]
        filled = -np.expm1(-loaded / lag) * np.exp((loaded - READINGS_S) / lag)
        volts -= current * cold * params[f"{branch}_ohm"] * filled
    return numbered("volts", volts)


BATTERY = Family(
    Problem(
        battery,
        {
            "capacity_ah": Parameter(2, 5),
            "charge": Parameter(0.45, 0.95),
            "series_ohm": Parameter(0.008, 0.06, log=True),
            "exchange_a": Parameter(0.5, 8, log=True),
            "fast_ohm": Parameter(0.004, 0.04, log=True),
            "fast_s": Parameter(2, 30, log=True),
            "slow_ohm": Parameter(0.004, 0.04, log=True),
            "slow_s": Parameter(60, 900, log=True),
        },
        numbered("volts", [0.002] * len(READINGS_S)),
        context=["amperes", "celsius"],
    ),
    "batteries; smooth",
    {"amperes": (2, 4), "celsius": (15, 35)},
)


@njit(cache=True)
def _winter_day(values, outdoors, setpoint, sunshine, wind):
    """Mean air and wall temperature, and kWh of heat (3, 4), in each quarter of the third day."""
    window, outer, inner, ground, air_mass, wall_mass, glazing, heater, gains, leaks = values
    readings, air, wall, hours = np.zeros((3, 4)), 18.0, 14.0, 0.1
    for tick in range(720):
        hour = tick % 240 * hours
        outside = outdoors - 4 * math.cos(2 * math.pi * (hour - 3) / 24)
        sun = glazing * sunshine * max(0.0, 1 - ((hour - 12) / 4.5) ** 2)
        wanted = setpoint if 6 <= hour < 22 else setpoint - 5
        heat = heater * min(1.0, max(0.0, (wanted - air) / 2))
        draught = leaks * math.sqrt(wind + abs(air - outside) / 20)
        to_wall = inner * (air - wall)
        lost = (window + draught) * (air - outside) + ground * (air - 10)
        air += hours * (heat + gains + 0.4 * sun - lost - to_wall) / air_mass
        wall += hours * (to_wall + 0.6 * sun - outer * (wall - outside)) / wall_mass
        if tick >= 480:
            quarter = (tick - 480) // 60
            readings[0, quarter] += air / 60
            readings[1, quarter] += wall / 60
            readings[2, quarter] += heat * hours
    return readings


def house(params, case):
    """A house whose heater saturates, in kW, kWh and kelvin. Hidden: thermostat, sun and wind."""
    hidden = quirks(case["specimen"])
    weather = 21 + 0.4 * hidden[0], 0.3 + 0.05 * hidden[1], 1 + 0.3 * hidden[2]
    air, wall, heat = _winter_day(tuple(params.values()), case["outdoors_c"], *weather)
    return numbered("air_c", air) | numbered("wall_c", wall) | numbered("heat_kwh", heat)


HOUSE = Family(
    Problem(
        house,
        {
            "window": Parameter(0.02, 0.12, log=True),
            "outer_wall": Parameter(0.04, 0.3, log=True),
            "inner_wall": Parameter(0.4, 2, log=True),
            "ground": Parameter(0.01, 0.08, log=True),
            "air_mass": Parameter(0.8, 4, log=True),
            "wall_mass": Parameter(5, 40, log=True),
            "glazing": Parameter(2, 14),
            "heater": Parameter(3, 12, log=True),
            "gains": Parameter(0.1, 0.9),
            "leaks": Parameter(0.01, 0.08, log=True),
        },
        numbered("air_c", [0.15] * 4)
        | numbered("wall_c", [0.15] * 4)
        | numbered("heat_kwh", ["2% + 0.2"] * 4),
        context=["outdoors_c"],
    ),
    "heat; kinks and flat regions",
    {"outdoors_c": (-5, 8)},
)

CHANNELS = np.linspace(0, 100, 30)


def spectrum(params, case):
    """Four overlapping bands, which can take each other's places.

    Hidden: the line shape, a shift of the axis, and a sloping baseline.
    """
    hidden = quirks(case["specimen"])
    centre, width, height = np.array(list(params.values())).reshape(3, 4, 1)
    distance = ((CHANNELS + 0.5 * hidden[0] - centre) / width) ** 2
    lorentzian = 0.5 + 0.15 * hidden[1]
    bands = height * (lorentzian / (1 + distance) + (1 - lorentzian) * 0.5**distance)
    baseline = 0.03 + 0.015 * hidden[2] + 0.00015 * hidden[3] * CHANNELS
    return numbered("absorbance", bands.sum(axis=0) + baseline)


SPECTRUM = Family(
    Problem(
        spectrum,
        numbered("centre", [Parameter(middle - 16, middle + 16) for middle in (20, 40, 60, 80)])
        | numbered("width", [Parameter(3, 10, log=True)] * 4)
        | numbered("height", [Parameter(0.15, 1.2)] * 4),
        numbered("absorbance", [0.02] * len(CHANNELS)),
    ),
    "spectroscopy; many minima",
)

STOREYS = 20


def tower(params, case):
    """A shear building's first six frequencies, and its first two mode shapes at every other floor.

    Hidden: the mass of each floor.
    """
    tonnes = 400 * (1 + 0.18 * np.array(quirks(case["specimen"])[:STOREYS]))
    stiffness = 1e3 * np.array(list(params.values()))
    diagonal = (stiffness + np.append(stiffness[1:], 0)) / tonnes
    coupling = -stiffness[1:] / np.sqrt(tonnes[1:] * tonnes[:-1])
    squares, vectors, _ = lapack.dstev(diagonal, coupling)
    shapes = vectors[:, :2] / np.sqrt(tonnes)[:, None]
    shapes = (shapes / shapes[-1])[:-1:2]
    return (
        numbered("hertz", np.sqrt(squares[:6]) / (2 * np.pi))
        | numbered("first_mode", shapes[:, 0])
        | numbered("second_mode", shapes[:, 1])
    )


TOWER = Family(
    Problem(
        tower,
        numbered("stiffness_mn_m", [Parameter(300, 1500, log=True)] * STOREYS),
        numbered("hertz", ["1%"] * 6)
        | numbered("first_mode", [0.01] * 10)
        | numbered("second_mode", [0.02] * 10),
    ),
    "structures; smooth",
)

ROWS, COLUMNS = 5, 6


@njit(cache=True)
def _heads(transmissivity, inflow):
    """Steady heads above a river that runs along the first column, for (cells, tests) inflows."""
    flows = np.zeros((ROWS * COLUMNS, ROWS * COLUMNS))
    for cell in range(ROWS * COLUMNS):
        if cell % COLUMNS == 0:
            flows[cell, cell] += 2 * transmissivity[cell]
        for other in (cell + 1, cell + COLUMNS):
            if other < ROWS * COLUMNS and (other == cell + COLUMNS or other % COLUMNS):
                link = 2 / (1 / transmissivity[cell] + 1 / transmissivity[other])
                flows[cell, cell] += link
                flows[other, other] += link
                flows[cell, other] = flows[other, cell] = -link
    return np.linalg.solve(flows, inflow)


def aquifer(params, case):
    """Heads in twelve boreholes, at rest and with either of two wells pumping.

    Hidden: the recharge of each zone, and the error of each pump's meter.
    """
    hidden = np.array(quirks(case["specimen"]))
    inflow = np.zeros((ROWS * COLUMNS, 3))
    inflow[:, 0] = 40 * (1 + 0.4 * hidden[: ROWS * COLUMNS])
    inflow[[9, 22], [1, 2]] = case["pumping_m3_day"] * (1 + 0.03 * hidden[-2:])
    heads = _heads(np.array(list(params.values())), inflow)
    boreholes = heads[[1, 3, 5, 6, 9, 14, 16, 19, 22, 24, 27, 29]]
    return numbered("head_m", boreholes[:, 0]) | numbered("drawdown_m", boreholes[:, 1:].ravel())


AQUIFER = Family(
    Problem(
        aquifer,
        numbered("transmissivity", [Parameter(60, 1500, log=True)] * (ROWS * COLUMNS)),
        numbered("head_m", [0.05] * 12) | numbered("drawdown_m", ["2% + 0.02"] * 24),
        context=["pumping_m3_day"],
    ),
    "groundwater; smooth, poorly determined",
    {"pumping_m3_day": (600, 1200)},
)
