"""What wild readings do to a section, and how well its bounds and its predictions hold."""

from dataclasses import replace

import numpy as np

import backsolve
from backsolve.imaging.synthetic import judged_points, random_survey
from benchmarks import DATA
from benchmarks.imaging.lines import known_earths, section_error
from benchmarks.pages import publish, table

WILD_SHARE = 0.05
RANDOM_EARTHS = 20


def spoiled(survey, rng):
    """The survey with some readings 2 to 10 times too large or small (picks: 1.5 to 3 times)."""
    value, error = (survey.readings[name].to_numpy(copy=True) for name in ("value", "error"))
    rows = rng.choice(len(value), round(WILD_SHARE * len(value)), replace=False)
    sizes = (2, 10) if survey.kind == "resistivity" else (1.5, 3)
    factors = np.exp(rng.uniform(*np.log(sizes), len(rows)) * rng.choice([-1, 1], len(rows)))
    value[rows] *= factors
    if survey.kind == "resistivity":
        error[rows] *= factors
    return replace(survey, readings=survey.readings.assign(value=value, error=error)), rows


def random_earths(kind):
    for seed in range(RANDOM_EARTHS):
        survey, earth = random_survey(kind, seed)
        x, z = judged_points(survey)
        yield survey, (x, z, earth(x, z))


def judge(survey, truth):
    """The errors without and with wild readings, the share of those caught, and the coverage."""
    bad, rows = spoiled(survey, np.random.default_rng(0))
    clean, wild = (backsolve.invert(each, method="local") for each in (survey, bad))
    low, high = clean.bounds(*truth[:2])
    held = np.mean((low <= truth[2]) & (truth[2] <= high))
    caught = wild.verdict.rejected[rows].mean()
    return section_error(clean, *truth), section_error(wild, *truth), caught, held


def wild_readings():
    groups = {name: [earth] for name, earth in known_earths().items()}
    for kind in ("resistivity", "refraction"):
        groups[f"{RANDOM_EARTHS} random, {kind}"] = random_earths(kind)
    for name, earths in groups.items():
        clean, wild, caught, held = np.array([judge(*earth) for earth in earths]).T
        growth = f"{wild.mean() / clean.mean() - 1:+.1%}"
        if len(clean) > 1:
            growth += f" (worst {max(wild / clean) - 1:+.0%})"
        yield name, clean.mean(), wild.mean(), growth, f"{caught.mean():.0%}", f"{held.mean():.0%}"


def held_out(survey, seed, folds=5):
    """The root-mean-square misfit of picks that the inversion was not given, in ms."""
    fold = np.random.default_rng(seed).permutation(len(survey.readings)) % folds
    misfits = []
    for number in range(folds):
        section = backsolve.invert(survey.take(fold != number), method="local")
        hidden = survey.take(fold == number)
        misfits += list(section.predict(hidden) - hidden.readings["value"])
    return 1000 * float(np.sqrt(np.mean(np.square(misfits))))


def koenigsee():
    path = DATA / "surveys/sgt/koenigsee.sgt"
    survey = backsolve.read_survey(path)
    section = backsolve.invert(survey, method="local")
    misfit = 1000 * (section.predict(survey) - survey.readings["value"])
    folds = [held_out(backsolve.read_survey(path, error=0.0005), seed) for seed in range(10)]
    return [
        ("Status, with default errors", section.status),
        ("Residual of all 714 picks, ms", float(np.sqrt(np.mean(misfit**2)))),
        ("Held out, mean of ten shuffles, ms", float(np.mean(folds))),
        ("Held out, best and worst shuffle, ms", f"{min(folds):.3f}, {max(folds):.3f}"),
    ]


def main():
    header = ["Earth", "Error", "With wild readings", "Growth", "Wild ones rejected", "In bounds"]
    publish("wild-readings", table(header, wild_readings()))
    publish("koenigsee", table(["Koenigsee", ""], koenigsee()))


if __name__ == "__main__":
    main()
