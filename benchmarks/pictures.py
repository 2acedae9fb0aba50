"""Draw the README's two pictures from generated data: ``python -m benchmarks.pictures``."""

import io
from functools import partial
from pathlib import Path

import numpy as np
from PIL import Image

import backsolve
from backsolve import plot
from backsolve.api.demo import EARTH
from backsolve.reporting.sheet import Margins, Sheet

IMAGES = Path(__file__).parents[1] / "docs" / "images"
PATIENTS = 60


def fit_sheet():
    fits = backsolve.fit("circulation", backsolve.models.synthetic_cases("circulation", PATIENTS))
    print(fits)

    def runs(ax):
        plot.learning_curve(fits, ax=ax).get_legend().remove()
        ax.set(title="Runs per patient", xlabel="Patient (in the order fitted)")
        ax.set_xticks(range(0, PATIENTS + 1, 20))

    def pressures(ax):
        plot.fitted(fits, "sbp_mmHg", ax=ax).set_title("Systolic pressure (mmHg)")

    def loops(ax):
        plot.illustration(fits, "1", ax=ax).set(title="One fitted heart", xlabel="Volume (mL)")
        ax.set(ylabel="Pressure (mmHg)", ylim=(0, 1.3 * ax.get_ylim()[1]))
        ax.legend(["left", "right"], loc="upper center", ncols=2, borderpad=0)

    return Sheet([runs, pressures, loops], 1.45, 3)


def section_sheet():
    section = backsolve.invert(backsolve.simulate(EARTH, stations=40, spacing=5, noise="3%"))
    print(f"slabs: {section.status}, chi2 {section.chi2:.2f}")

    def draw(shown, title, ax):
        plot.section(shown, ax=ax, limits=(8, 125)).set(title=title, ylim=(-36, 3))
        for body in EARTH.bodies:
            ax.fill(*np.transpose(body.corners), fill=False, color="white", lw=0.7, zorder=4)

    titles = "A smooth inversion (the true slabs are outlined)", "The search, on the same readings"
    panels = [partial(draw, *pair) for pair in zip((section.plain, section), titles, strict=True)]
    return Sheet(panels, 1.16, 1, Margins(right=0.82, top=0.24, bottom=0.4))


def main():
    IMAGES.mkdir(exist_ok=True)
    for name, sheet in (("fit.png", fit_sheet()), ("section.png", section_sheet())):
        picture = Image.open(io.BytesIO(*sheet.render("png"))).convert("RGB")
        picture.thumbnail((1440, 1440), Image.Resampling.LANCZOS)
        picture.quantize(256, Image.Quantize.MAXCOVERAGE).save(IMAGES / name, optimize=True)


if __name__ == "__main__":
    main()
