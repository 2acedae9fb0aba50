"""Both jobs, on data generated here."""

from dataclasses import dataclass
from itertools import product
from pathlib import Path

from backsolve import models
from backsolve.api.calibrate import fit
from backsolve.api.image import invert
from backsolve.api.simulate import simulate
from backsolve.calibration.records.workspace import WRITES
from backsolve.calibration.results import Fits
from backsolve.imaging.section import Section
from backsolve.imaging.synthetic.earth import Body, Earth, Layer
from backsolve.reporting import SECTION_FILES
from backsolve.running.folder import OWNER_FILE, Claim
from backsolve.running.progress import say
from backsolve.tables.writer import write_csv

PATIENTS = 24
CASES_FILE, SURVEY_FILE = "patients.csv", "slabs.dat"
HEARTS, SLABS = "hearts", "slabs"
EARTH = Earth(
    [Layer(10)],
    bodies=[
        Body(100, [(50, top), (145, top), (145, base), (50, base)])
        for top, base in ((-2.5, -6.25), (-12.5, -25))
    ],
)
# Under the middle of the line, as (x, z).
PROBES = {"upper slab": (97.5, -4.4), "gap": (97.5, -9.4), "lower slab": (97.5, -18.8)}


@dataclass(frozen=True)
class Demo:
    fits: Fits
    section: Section

    def probes(self) -> dict[str, tuple[float, ...]]:
        """At each probe: the truth, the smooth inversion and the search, in ohm m."""
        earths = (EARTH, self.section.plain, self.section)
        return {
            name: tuple(float(earth.sample(*point)) for earth in earths)
            for name, point in PROBES.items()
        }


def run_demo(folder: Path) -> Demo:
    """The inputs are written too, as examples of the files that the commands take."""
    with Claim(folder, "demo", {}, writes=(CASES_FILE, SURVEY_FILE, HEARTS, SLABS)) as claim:
        # Start afresh: the jobs would refuse results that another release left.
        for job, name in product((HEARTS, SLABS), (*WRITES, *SECTION_FILES, OWNER_FILE)):
            (claim.folder / job / name).unlink(missing_ok=True)
        cases, survey = claim.folder / CASES_FILE, claim.folder / SURVEY_FILE
        say(f"Fitting a heart model to {PATIENTS} generated patients.")
        write_csv(models.synthetic_cases("circulation", PATIENTS), cases, float_format="%.4g")
        fits = fit("circulation", cases, out=claim.folder / HEARTS)
        say("Imaging two stacked slabs from a generated resistivity line.")
        simulate(EARTH, stations=40, spacing=5, noise="3%", out=survey)
        return Demo(fits, invert(survey, out=claim.folder / SLABS))
