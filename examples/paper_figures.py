"""Redraw the figures of Dell'Aversana (2022) from Backsolve's own runs.

    python examples/paper_figures.py [--picks koenigsee.sgt] [--quick] [--out DIR]

The paper's line has 56 electrodes 10 m apart and 5% noise, over two stacked resistive layers.
Its picks are public but not ours to ship, so a simulated valley stands in unless a file is given.
"""

import argparse
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np

import backsolve
from backsolve import Body, Earth, Layer, plot
from backsolve.learning.q_table import epsilon_greedy

SLABS = Earth(
    [Layer(10)],
    bodies=[
        Body(100, [(150, top), (400, top), (400, base), (150, base)])
        for top, base in ((-6, -12), (-25, -50))
    ],
)
VALLEY = Earth(
    [Layer(2500)],
    bodies=[Body(600, [(-20, 1), (80, 1), (80, -2), (40, -3), (25, -8), (10, -3), (-20, -2)])],
)
EPSILONS = 0.0, 0.1, 0.5, 1.0


def side_by_side(sections):
    figure, axes = plt.subplots(
        len(sections), figsize=(9, 2.2 * len(sections)), layout="constrained"
    )
    for ax, (title, section) in zip(axes, sections.items(), strict=True):
        plot.section(section, ax=ax, limits=(8, 125)).set_title(f"{title}, χ² {section.chi2:.2f}")
        for body in SLABS.bodies:
            ax.fill(*np.transpose(body.corners), fill=False, color="white", zorder=4)
    return figure


def rays_over_velocity(section):
    ax = plot.section(section)
    for ray in section.physics.rays(section.model):
        ax.plot(*ray.T, color="white", linewidth=0.3, alpha=0.4, scalex=False, scaley=False)
    return ax.figure


def choices(section):
    """Which of the last round's models becomes the parent, in 1,000 draws at each epsilon."""
    values, rng = section.history.q_values[-1], np.random.default_rng(0)
    figure, axes = plt.subplots(
        1, len(EPSILONS), figsize=(9, 2.4), sharey=True, layout="constrained"
    )
    for ax, epsilon in zip(axes, EPSILONS, strict=True):
        chosen = [epsilon_greedy(values, epsilon, rng) for _ in range(1000)]
        ax.bar(1 + np.arange(len(values)), np.bincount(chosen, minlength=len(values)))
        ax.set(title=f"ε = {epsilon:g}", xlabel="Model")
    axes[0].set_ylabel("Times chosen")
    return figure


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--picks", help="a file of first arrivals")
    parser.add_argument("--quick", action="store_true", help="a coarser line and a small budget")
    parser.add_argument("--out", type=Path, default=Path("paper-figures"))
    options = parser.parse_args()
    stations, budget = (23, 40) if options.quick else (56, None)

    line = backsolve.simulate(SLABS, stations=stations, spacing=550 / (stations - 1), noise="5%")
    searched = backsolve.invert(line, budget=budget)
    perturbed = backsolve.invert(line, method="perturb", budget=budget)
    picks = options.picks or backsolve.simulate(VALLEY, array="refraction", stations=28)
    seismic = backsolve.invert(picks, method="perturb", budget=budget)

    titles = "Standard inversion", "The published loop", "The structural search"
    figures = {
        "sections": side_by_side(
            dict(zip(titles, (searched.plain, perturbed, searched), strict=True))
        ),
        "predicted": plot.predicted(searched).figure,
        "rays": rays_over_velocity(seismic),
        "travel-times": plot.travel_times(seismic).figure,
        "q-table": plot.q_table(perturbed).figure,
        "choices": choices(perturbed),
    }
    options.out.mkdir(parents=True, exist_ok=True)
    for name, figure in figures.items():
        figure.savefig(options.out / f"{name}.png", dpi=150)
    print(f"{len(figures)} figures are in {options.out}")


if __name__ == "__main__":
    main()
