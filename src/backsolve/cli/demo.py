"""`backsolve demo`"""

from pathlib import Path

from backsolve.cli import options
from backsolve.running.progress import printable

FOLDER = Path("demo.backsolve")

_STORY = """
Calibrate: a four-chamber heart model, {parameters} parameters for each patient
  {met} of {cases} patients met every tolerance, in a median of {median_runs:g} model runs each.
  Runs, patient by patient, as the agent learns: {series}
  Report: {hearts}

Image: two stacked slabs under {stations} electrodes ({status}, chi2 {chi2:.2f})
  ohm m         truth  smooth  search
{probes}
  Report: {slabs}

The inputs are examples for your own:
  backsolve fit circulation {cases_file}
  backsolve invert {survey_file}"""


def demo(out: options.Out = None) -> None:
    """Try both jobs on generated data. The results go to DIR, by default demo.backsolve."""
    from backsolve.api.demo import CASES_FILE, HEARTS, SLABS, SURVEY_FILE, run_demo
    from backsolve.reporting import REPORT_FILE

    out = out or FOLDER
    result = run_demo(out)
    fits, section, summary = result.fits, result.section, result.fits.summary()
    story = _STORY.format(
        parameters=len(fits.problem.box),
        met=summary["statuses"]["met"],
        cases=summary["cases"],
        median_runs=summary["median_runs"],
        series=" ".join(map(str, fits.table["runs"][:12])) + " ...",
        hearts=out / HEARTS / REPORT_FILE,
        stations=len(section.survey.stations),
        status=section.status,
        chi2=section.chi2,
        probes="\n".join(
            f"  {name:<11}" + "".join(f"{value:8.0f}" for value in values)
            for name, values in result.probes().items()
        ),
        slabs=out / SLABS / REPORT_FILE,
        cases_file=out / CASES_FILE,
        survey_file=out / SURVEY_FILE,
    )
    print(printable(story))
