"""A drug's absorption and clearance, from blood samples taken at each subject's own times.

python examples/theophylline.py             # generated subjects
python examples/theophylline.py TABLE.csv   # the columns of R's Theoph: Subject Dose Time conc
"""

import sys

import numpy as np
import pandas as pd
from scipy.special import exprel

import backsolve


def one_compartment(params, case):
    """Concentration (mg/L) after one oral dose (mg/kg)."""
    hours, absorption = case["Time"], params["absorption_per_h"]
    elimination = params["clearance_l_h_kg"] / params["volume_l_kg"]
    slower, faster = sorted([absorption, elimination])
    # The usual difference of two exponentials, in a form that holds when the rates are equal.
    share = absorption * hours * np.exp(-slower * hours) * exprel((slower - faster) * hours)
    return {"conc": case["Dose"] / params["volume_l_kg"] * share}


problem = backsolve.Problem(
    one_compartment,
    parameters={
        "absorption_per_h": backsolve.Parameter(0.1, 20, log=True),
        "clearance_l_h_kg": backsolve.Parameter(0.005, 0.3, log=True),
        "volume_l_kg": backsolve.Parameter(0.1, 2, log=True),
    },
    tolerances={"conc": 2.0},
    context=["Dose"],
    time="Time",
    id="Subject",
)


def generated_subjects(count=6, rng=0):
    """A long table, with 0.4 mg/L of assay noise."""
    rng = np.random.default_rng(rng)
    planned = np.array([0.25, 0.5, 1, 2, 3, 5, 8, 12, 24])
    subjects = []
    for subject in range(1, count + 1):
        truth = np.array([1.5, 0.04, 0.45]) * rng.lognormal(0, [0.5, 0.25, 0.15])
        case = {"Dose": rng.uniform(3, 6), "Time": planned * rng.uniform(0.9, 1.1, len(planned))}
        exact = one_compartment(dict(zip(problem.parameters, truth, strict=True)), case)["conc"]
        subjects.append(pd.DataFrame({"Subject": subject, **case, "conc": rng.normal(exact, 0.4)}))
    return pd.concat(subjects, ignore_index=True).round(2)


if __name__ == "__main__":
    fits = backsolve.fit(problem, sys.argv[1] if len(sys.argv) > 1 else generated_subjects())
    print(fits.table[["case", "status", "runs", "misfit", *problem.parameters]].round(3))
