"""How near the search comes to known earths, and how often its bounds hold them."""

import json

import numpy as np
from scipy.stats import gmean

import backsolve
from backsolve.imaging.synthetic import judged_points, random_survey
from benchmarks import DATA
from benchmarks.imaging.lines import known_earths, section_error
from benchmarks.pages import publish, table

FRESH_EARTHS = 50
# A point is inside a body if it differs from its earth's median by more than this factor.
BODY_CONTRAST = 1.5


def fresh_earths(count):
    """Two resistivity lines to each refraction line, from seeds that the teaching does not use."""
    for number in range(count):
        kind = "refraction" if number % 3 == 2 else "resistivity"
        survey, earth = random_survey(kind, np.random.default_rng([7, number]))
        x, z = judged_points(survey)
        yield survey, (x, z, earth(x, z))


class Judged:
    """One search against its truth. Misses and reaches are in log10."""

    def __init__(self, survey, points):
        section, (x, z, truth) = backsolve.invert(survey), points
        self.kind, self.chi2, self.solves = survey.kind, section.chi2, section.history.solves
        self.error, self.plain = (section_error(s, *points) for s in (section, section.plain))
        value = section.sample(x, z)
        self.miss = np.log10(truth / value)
        self.low, self.high = np.log10(section.bounds(x, z) / value)
        self.held = (self.low <= self.miss) & (self.miss <= self.high)
        self.in_body = np.abs(np.log(truth / np.median(truth))) > np.log(BODY_CONTRAST)


def interval_score(miss, low, high):
    return np.mean(high - low + 20 * (np.maximum(low - miss, 0) + np.maximum(miss - high, 0)))


def bounds_row(name, results):
    miss, low, high, held, in_body = (
        np.concatenate([getattr(result, part) for result in results])
        for part in ("miss", "low", "high", "held", "in_body")
    )
    constant = interval_score(miss, *np.quantile(miss, [0.05, 0.95]))
    shares = f"{held.mean():.0%}", f"{held[in_body].mean():.0%}"
    return name, *shares, float(interval_score(miss, low, high)), float(constant)


def simulated_by_pygimli():
    results, rows = [], []
    for name, (survey, points) in known_earths().items():
        recorded = json.loads((DATA / "earths" / f"{name}.pygimli.json").read_text("utf-8"))
        peer, ours = min(run["error"] for run in recorded.values()), Judged(survey, points)
        results.append(ours)
        rows.append(
            (
                name,
                peer,
                ours.plain,
                ours.error,
                ours.chi2,
                f"{ours.held.mean():.0%}",
                ours.error / peer,
            )
        )
    rows.append(("Geometric mean", *[""] * 5, float(gmean([row[-1] for row in rows]))))
    header = "Earth", "pyGIMLi", "local", "search", "chi²", "In bounds", "search / pyGIMLi"
    publish("search-known", table(header, rows))
    return results


def drawn_at_random():
    results, rows = [Judged(*earth) for earth in fresh_earths(FRESH_EARTHS)], []
    for kind in ("resistivity", "refraction", "both"):
        chosen = [result for result in results if kind in (result.kind, "both")]
        ratios = np.array([result.error / result.plain for result in chosen])
        spread = gmean(ratios), ratios.min(), ratios.max()
        solves = float(np.mean([result.solves for result in chosen]))
        rows.append((kind, len(chosen), *map(float, spread), int((ratios > 1).sum()), solves))
    header = "Lines", "Earths", "Geometric mean", "Best", "Worst", "Worse than local", "Solves"
    publish("search-random", table(header, rows))
    return results


def main():
    rows = [
        bounds_row("pyGIMLi's eight", simulated_by_pygimli()),
        bounds_row(f"{FRESH_EARTHS} random", drawn_at_random()),
    ]
    header = "Earths", "Points held", "Inside bodies", "Interval score", "Best constant band"
    publish("search-bounds", table(header, rows))


if __name__ == "__main__":
    main()
