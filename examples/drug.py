"""The peak and the exposure after one oral dose, as a Python function.

backsolve fit drug.py:problem drug.csv
"""

import math

import backsolve

ELIMINATION_PER_HOUR = 0.1


def simulate(params, case):
    start = case["dose"] / (params["volume"] * case["weight"] / 70)
    ratio = ELIMINATION_PER_HOUR / params["rate"]
    peak = start * math.pow(ratio, ratio / (1 - ratio))
    return {"peak": peak, "auc": start / ELIMINATION_PER_HOUR}


problem = backsolve.Problem(
    simulate,
    parameters={
        "rate": backsolve.Parameter(0.2, 5, log=True),
        "volume": backsolve.Parameter(10, 150),
    },
    tolerances={"peak": 0.03, "auc": "2%"},
    context=["weight", "dose"],
    name="drug",
)
