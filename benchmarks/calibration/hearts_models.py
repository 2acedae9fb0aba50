"""The built-in models themselves: are they right, are they stable, and what does a run cost?"""

import os
import subprocess
import sys
import time
from itertools import product
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd

from backsolve import models
from backsolve.models.closed_loop.model import HEART_RATES, steady_trace
from backsolve.models.synthetic import CATHETER_AND_ECHO
from benchmarks.calibration.hearts_reference import reference_outputs
from benchmarks.pages import publish, table

HEART = models.circulation()
BOX = HEART.box
COMPARED, INSIDE = 12, 2000

FIRST_RUN = """
import time
from backsolve import models
began = time.process_time()
problem = models.BUILT_IN[{name!r}]()
problem.model(problem.box.named(problem.box.start), {{"hr_bpm": 70}})
print(time.process_time() - began)
"""


def agreement(rng):
    """The normal adult, then random hearts."""
    hearts = [
        (BOX.start, 70),
        *((rng.random(len(BOX)), rng.uniform(45, 140)) for _ in range(COMPARED)),
    ]
    gaps = []
    for point, rate in hearts:
        ours = pd.Series(HEART.model(BOX.named(point), {"hr_bpm": rate}))
        gaps.append((ours / pd.Series(reference_outputs(BOX.named(point), rate)) - 1).abs())
    worst = pd.DataFrame(gaps).max()
    return f"{worst.max():.2%}, in `{worst.idxmax()}`"


def stability(rng):
    """Every corner of the box at the slowest and fastest heart rates, then points inside it."""
    corners = product(product((0.0, 1.0), repeat=len(BOX)), HEART_RATES)
    inside = ((rng.random(len(BOX)), rng.uniform(*HEART_RATES)) for _ in range(INSIDE))
    hearts, sound, leak = [*corners, *inside], 0, 0.0
    for point, rate in hearts:
        params, case = BOX.named(np.array(point)), {"hr_bpm": rate}
        outputs = np.array(list(HEART.model(params, case).values()))
        sound += bool(np.all(np.isfinite(outputs) & (outputs > 0)))
        blood = steady_trace(params, case)[:, :, :4].sum(axis=(1, 2))
        leak = max(leak, np.abs(blood / params["stressed_volume"] - 1).max())
    return f"{sound:,} of {len(hearts):,}", f"{leak:.0e}"


def effects():
    """For each free parameter, the target that it moves most over a tenth of its range."""
    for name, step in zip(BOX.names, 0.05 * np.eye(len(BOX)), strict=True):
        low, high = (
            pd.Series(HEART.model(BOX.named(BOX.start + sign * step), {"hr_bpm": 70}))
            for sign in (-1, 1)
        )
        moved = ((high - low) / pd.Series(HEART.tolerances))[list(CATHETER_AND_ECHO)].abs()
        yield f"`{name}`", f"`{moved.idxmax()}`", moved.max()


def cost(name, rng):
    problem, seconds = models.BUILT_IN[name](), []
    for point in rng.random((300, len(problem.box))):
        params, case = problem.box.named(point), {"hr_bpm": rng.uniform(50, 110)}
        began = time.process_time()
        problem.model(params, case)
        seconds.append(time.process_time() - began)
    with TemporaryDirectory() as cache:
        command = [sys.executable, "-c", FIRST_RUN.format(name=name)]
        settings = os.environ | {"NUMBA_CACHE_DIR": cache}
        cold, warm = (float(subprocess.check_output(command, env=settings)) for _ in range(2))
    return name, 1000 * np.median(seconds), f"{cold:.1f}", f"{warm:.1f}"


def main():
    rng = np.random.default_rng(0)
    normal = HEART.model(BOX.named(BOX.start), {"hr_bpm": 70})
    sound, leak = stability(rng)
    checks = {
        "At the defaults and 70 beats a minute": (
            "aorta {sbp_mmHg:.0f}/{dbp_mmHg:.0f} mmHg, pulmonary artery {pa_sys_mmHg:.0f}/"
            "{pa_dia_mmHg:.0f}, wedge {pcwp_mmHg:.0f}, {co_L_min:.1f} L/min, "
            "ejection fraction {lvef_pct:.0f}%"
        ).format(**normal),
        "Runs that settle, with every output finite and positive": sound,
        "Largest share of the blood gained or lost in those": leak,
        "Largest difference from SciPy, over all 16 outputs": agreement(rng),
    }
    publish("circulation-checks", table(["Check", "Result"], checks.items()))
    publish(
        "circulation-effects", table(["Parameter", "Moves most", "By, in tolerances"], effects())
    )
    header = ["Model", "A run (ms)", "First run after installing (s)", "First run later (s)"]
    names = ("circulation", "circulation-6p", "electrophysiology", "rosenbrock")
    publish("model-costs", table(header, [cost(name, rng) for name in names]))


if __name__ == "__main__":
    main()
