"""A six-parameter rainfall-runoff model, fitted to the daily flow of each basin.

python examples/catchments.py             # generated basins
python examples/catchments.py TABLE.csv   # gauge, date, q_obs_mm_d and the WEATHER columns
"""

import sys

import numpy as np
import pandas as pd
from numba import njit

import backsolve

WEATHER = ["precip_mm_d", "tmax_C", "tmin_C", "daylength_s"]
WARM_UP_DAYS = 365


@njit
def daily_flow(rain, warmth, demand, melt, soil_mm, shape, quick_share, quick_days, slow_days):
    """Snow feeds the soil, which spills into two quick stores in a row and a slow one. In mm."""
    flow = np.empty(len(rain))
    snow, soil, hillside, channel, aquifer = 0.0, soil_mm / 2, 0.0, 0.0, 0.0
    quick_rate, slow_rate = 1 - np.exp(-1 / quick_days), 1 - np.exp(-1 / slow_days)
    for day in range(len(rain)):
        snowfall = rain[day] * min(1.0, max(0.0, (2 - warmth[day]) / 4))
        thaw = min(snow, melt * max(0.0, warmth[day]))
        snow += snowfall - thaw
        water = rain[day] - snowfall + thaw
        spill = max(water * (soil / soil_mm) ** shape, soil + water - soil_mm)
        soil = max(0.0, soil + water - spill - demand[day] * min(1.0, 2 * soil / soil_mm))
        hillside += quick_share * spill
        channel += quick_rate * hillside
        aquifer += (1 - quick_share) * spill
        flow[day] = quick_rate * channel + slow_rate * aquifer
        hillside *= 1 - quick_rate
        channel *= 1 - quick_rate
        aquifer *= 1 - slow_rate
    return flow


def runoff(params, case):
    warmth = (case["tmax_C"] + case["tmin_C"]) / 2
    # Evaporative demand rises with the length of the day and the vapour that the air can hold.
    demand = 0.8 * (case["daylength_s"] / 43_200) ** 2 * np.exp(0.062 * warmth)
    return {"q_obs_mm_d": daily_flow(case["precip_mm_d"], warmth, demand, **params)}


problem = backsolve.Problem(
    runoff,
    parameters={
        "melt": backsolve.Parameter(0.5, 8, log=True),
        "soil_mm": backsolve.Parameter(30, 800, log=True),
        "shape": backsolve.Parameter(0.5, 8, log=True),
        "quick_share": backsolve.Parameter(0.05, 0.95),
        "quick_days": backsolve.Parameter(0.3, 8, log=True),
        "slow_days": backsolve.Parameter(8, 300, log=True),
    },
    tolerances={"q_obs_mm_d": 1.5},
    time="date",
    series=WEATHER,
    id="gauge",
)


def with_warm_up(table):
    """Blank each basin's first year of flow. The model still runs it, to fill its stores."""
    warming = table.groupby("gauge").cumcount() < WARM_UP_DAYS
    return table.assign(q_obs_mm_d=table["q_obs_mm_d"].mask(warming))


def read_basins(path):
    return with_warm_up(pd.read_csv(path, dtype={"gauge": str}))


def generated_basins(count=3, days=3 * 365, rng=0):
    """A long table, with a gauge error that persists for about a week."""
    rng = np.random.default_rng(rng)
    summer = -np.cos(2 * np.pi * np.arange(days) / 365)
    basins = []
    for number in range(1, count + 1):
        warmth = rng.uniform(6, 12) + 13 * summer + rng.normal(0, 4, days)
        weather = {
            "precip_mm_d": rng.exponential(8, days) * (rng.random(days) < 0.4),
            "tmax_C": warmth + 5,
            "tmin_C": warmth - 5,
            "daylength_s": 43_200 + 11_000 * summer,
        }
        truth = problem.box.named(rng.uniform(0.2, 0.8, len(problem.parameters)))
        error = np.convolve(rng.normal(0, 0.04, days), np.ones(7), mode="same")
        flow = runoff(truth, weather)["q_obs_mm_d"] * np.exp(error)
        dates = pd.date_range("2001-01-01", periods=days)
        columns = {"gauge": f"basin {number}", "date": dates, **weather, "q_obs_mm_d": flow}
        basins.append(pd.DataFrame(columns))
    return with_warm_up(pd.concat(basins, ignore_index=True))


if __name__ == "__main__":
    basins = read_basins(sys.argv[1]) if len(sys.argv) > 1 else generated_basins()
    fits = backsolve.fit(problem, basins)
    print(fits.table[["case", "status", "runs", "misfit", *problem.parameters]].round(2))
