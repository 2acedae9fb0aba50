"""The paper's test: do two stacked slabs come apart, and does one body stay whole?"""

from itertools import pairwise

import numpy as np
from scipy.stats import gmean

import backsolve
from benchmarks.imaging.lines import known_earths
from benchmarks.pages import publish, table

DRAWS = 10
DEPTHS = {"slabs": (6, 12, 25, 50), "slabs_deep": (9, 15, 30, 56)}
START, END = 150, 400


def contrast(section, depths):
    """The weaker slab over the gap, each as the geometric mean over its middle half."""
    x = np.linspace(START, END, 21)[5:16, None]
    upper, gap, lower = (
        gmean(section.sample(x, -np.linspace(top, base, 9)[2:7]), axis=None)
        for top, base in pairwise(depths)
    )
    return float(min(upper, lower) / gap)


def fresh_draws(survey, depths):
    slabs = [
        backsolve.Body(100, [(START, -top), (END, -top), (END, -base), (START, -base)])
        for top, base in (depths[:2], depths[2:])
    ]
    earth = backsolve.Earth([backsolve.Layer(10)], bodies=slabs)
    for seed in range(DRAWS):
        yield backsolve.invert(backsolve.simulate(earth, like=survey, noise="5%", rng=seed))


def main():
    earths, rows = known_earths(), []
    for name, depths in DEPTHS.items():
        survey = earths[name][0]
        section = backsolve.invert(survey)
        draws = np.array([(contrast(s, depths), s.chi2) for s in fresh_draws(survey, depths)])
        apart = f"{np.sum((draws[:, 0] >= 5) & (draws[:, 1] <= 1.15))} of {DRAWS}"
        contrasts = contrast(section.plain, depths), contrast(section, depths)
        rows.append((name, 10, *contrasts, section.chi2, apart))
    whole = backsolve.invert(earths["one_body"][0])
    contrasts = (contrast(section, DEPTHS["slabs"]) for section in (whole.plain, whole))
    rows.append(("one_body", 1, *contrasts, whole.chi2, ""))
    header = "Earth", "True contrast", "local", "search", "chi²", "Apart in fresh noise"
    publish("search-slabs", table(header, rows))

    rows = []
    for name in ("plume", "weathering"):
        survey, (x, z, truth) = earths[name]
        section = backsolve.invert(survey)
        found = (steepest_step(x, s.sample(x, z)) for s in (section.plain, section))
        rows.append((name, steepest_step(x, truth), *found))
    publish("search-smooth", table(("Earth", "Truth", "local", "search"), rows))


def steepest_step(x, values):
    """The greatest factor between a point and the one above it."""
    order = np.argsort(x, kind="stable")
    steps = np.abs(np.diff(np.log(values[order])))[np.diff(x[order]) == 0]
    return float(np.exp(steps.max()))


if __name__ == "__main__":
    main()
