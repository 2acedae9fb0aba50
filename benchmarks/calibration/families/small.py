"""Five families with two to six parameters."""

import math

import numpy as np
from numba import njit

from backsolve import Parameter, Problem
from benchmarks.calibration.families.family import Family, numbered, quirks


def brake(params, case):
    """A mass on a spring with dry friction, which sticks after a whole number of half swings.

    Hidden: the mass, a little viscous damping, and how far static friction exceeds sliding.
    """
    hidden = quirks(case["specimen"])
    mass, damping, sticking = 2 + 0.1 * hidden[0], 0.02 + 0.01 * hidden[1], 1.2 + 0.1 * hidden[2]
    slack = params["friction"] * mass * 9.81 / params["stiffness"]
    decay = math.exp(-math.pi * damping)
    reach, path, rebounds = case["release_m"], 0.0, []
    while reach > sticking * slack:
        swing = (reach - slack) * (1 + decay)
        path, reach = path + swing, swing - reach
        rebounds.append(reach)
    half_period = math.pi * math.sqrt(mass / params["stiffness"])
    return {"stop_s": len(rebounds) * half_period, "path_m": path, "rebound_m": rebounds[0]}


BRAKE = Family(
    Problem(
        brake,
        {"stiffness": Parameter(200, 2000, log=True), "friction": Parameter(0.05, 0.4, log=True)},
        {"stop_s": "5%", "path_m": "3%", "rebound_m": 0.001},
        context=["release_m"],
    ),
    "mechanics; jumps",
    {"release_m": (0.08, 0.12)},
)

WAVELENGTHS_NM = np.linspace(420, 820, 9)


def coating(params, case):
    """Reflectance of an absorbing film on silicon. Hidden: dispersion, substrate, lamp gain."""
    hidden = quirks(case["specimen"])
    dispersion = (0.01 + 0.004 * hidden[0]) * (550 / WAVELENGTHS_NM) ** 2
    film = params["index"] + dispersion + 1j * params["extinction"]
    substrate = 3.9 + 0.25 * hidden[1]
    top, bottom = (1 - film) / (1 + film), (film - substrate) / (film + substrate)
    echo = bottom * np.exp(4j * np.pi * film * params["thickness_nm"] / WAVELENGTHS_NM)
    reflectance = np.abs((top + echo) / (1 + top * echo)) ** 2
    return numbered("reflectance", reflectance * (1 + 0.02 * hidden[2]))


COATING = Family(
    Problem(
        coating,
        {
            "thickness_nm": Parameter(80, 700),
            "index": Parameter(1.35, 2.2),
            "extinction": Parameter(0, 0.06),
        },
        numbered("reflectance", [0.008] * len(WAVELENGTHS_NM)),
    ),
    "optics; many minima",
)

SAMPLES_MIN = np.array([5.0, 20.0, 60.0])


def reactor(params, case):
    """A to B to C in a batch, with a side reaction of A and a catalyst that fades.

    Hidden: the thermometer's offset, the feed's purity, and the catalyst's activity.
    """
    hidden = quirks(case["specimen"])
    coldness = (1 / (case["kelvin"] + 1.5 * hidden[0]) - 1 / 350) / 8.314e-3
    main = params["main_rate"] * math.exp(-60 * coldness) * (1 + 0.05 * hidden[1])
    onward = params["onward_rate"] * math.exp(-75 * coldness)
    loss = main + params["side_rate"] * math.exp(-45 * coldness)
    exposure = -np.expm1(-params["fading"] * SAMPLES_MIN) / params["fading"]
    feed = (0.97 + 0.03 * hidden[2]) * np.exp(-loss * exposure)
    gap = (loss - onward) or 1e-12
    product = feed * main * np.expm1(gap * exposure) / gap
    return numbered("feed", feed) | numbered("product", product)


REACTOR = Family(
    Problem(
        reactor,
        {
            "main_rate": Parameter(0.01, 0.3, log=True),
            "onward_rate": Parameter(0.003, 0.1, log=True),
            "side_rate": Parameter(0.002, 0.06, log=True),
            "fading": Parameter(0.003, 0.06, log=True),
        },
        numbered("feed", ["2% + 0.003"] * 3) | numbered("product", ["2% + 0.003"] * 3),
        context=["kelvin"],
    ),
    "chemistry; smooth",
    {"kelvin": (340, 360)},
)


@njit(cache=True)
def _daily_onsets(reproduction, infectious_days, seeded, distancing, latent_days, immune, trigger):
    onsets = np.zeros(300)
    susceptible, exposed, infectious, contact = 1 - immune, seeded, 0.0, 1.0
    for day in range(len(onsets)):
        for _ in range(2):
            caught = 0.5 * contact * reproduction / infectious_days * susceptible * infectious
            onset = 0.5 * exposed / latent_days
            susceptible -= caught
            exposed += caught - onset
            infectious += onset - 0.5 * infectious / infectious_days
            onsets[day] += onset
        if onsets[day] > trigger:
            contact = 1 - distancing
    return onsets


def outbreak(params, case):
    """An SEIR epidemic, with distancing from the day on which onsets pass a threshold.

    Dates are whole days. Hidden: the latent period, earlier immunity, and the threshold.
    """
    hidden = quirks(case["specimen"])
    onsets = _daily_onsets(
        params["reproduction"],
        params["infectious_days"],
        params["seeded"],
        params["distancing"],
        3 + 0.3 * hidden[0],
        0.05 + 0.03 * hidden[1],
        0.002 * (1 + 0.3 * hidden[2]),
    )
    reports = 1e5 * params["reported"] * onsets
    peak = reports.max()
    return {
        "peak_day": float(reports.argmax()),
        "peak_reports": peak,
        "days_over_half_peak": float((reports > peak / 2).sum()),
        "reports_by_day_14": reports[:14].sum(),
        "reports_in_all": reports.sum(),
        "seroprevalence": onsets.sum(),
    }


OUTBREAK = Family(
    Problem(
        outbreak,
        {
            "reproduction": Parameter(1.8, 4.5),
            "infectious_days": Parameter(2, 8),
            "seeded": Parameter(1e-5, 1e-3, log=True),
            "distancing": Parameter(0, 0.4),
            "reported": Parameter(0.1, 0.8, log=True),
        },
        {
            "peak_day": 2,
            "peak_reports": "5%",
            "days_over_half_peak": 2,
            "reports_by_day_14": "10%",
            "reports_in_all": "3%",
            "seroprevalence": 0.02,
        },
    ),
    "epidemiology; steps and a switch",
)


@njit(cache=True)
def _censuses(growth, capacity, attack, handling, conversion, death, prey, predators, season):
    """Prey and predators (2, 5), counted every third year."""
    counts, step = np.zeros((2, 5)), 0.05
    for census in range(5):
        for tick in range(60):
            spring = 1 + season * math.sin(2 * math.pi * tick * step)
            hunting = attack / (1 + attack * handling * prey)
            prey *= math.exp(step * (growth * spring * (1 - prey / capacity) - hunting * predators))
            predators *= math.exp(step * (conversion * hunting * prey - death))
        counts[0, census], counts[1, census] = prey, predators
    return counts


def predation(params, case):
    """Rosenzweig-MacArthur cycles. Hidden: the first populations and the strength of seasons."""
    hidden = quirks(case["specimen"])
    start = 40 * (1 + 0.2 * hidden[0]), 9 * (1 + 0.2 * hidden[1])
    prey, predators = _censuses(*params.values(), *start, 0.3 + 0.2 * hidden[2])
    return numbered("prey", prey) | numbered("predators", predators)


PREDATION = Family(
    Problem(
        predation,
        {
            "growth": Parameter(0.6, 1.6),
            "capacity": Parameter(80, 250),
            "attack": Parameter(0.05, 0.14),
            "handling": Parameter(0.02, 0.1),
            "conversion": Parameter(0.18, 0.4),
            "death": Parameter(0.4, 1.0),
        },
        numbered("prey", ["8% + 1"] * 5) | numbered("predators", ["8% + 0.3"] * 5),
    ),
    "ecology; cycles, many minima",
)
