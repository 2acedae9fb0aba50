"""The imaging verbs."""

from backsolve.api.displays import show_in_notebooks
from backsolve.imaging.local.solver import invert_locally
from backsolve.imaging.section import Section
from backsolve.imaging.survey import Survey

show_in_notebooks(Section)


def invert(survey: Survey, *, method: str = "local") -> Section:
    """Image the ground under a survey."""
    inversion = invert_locally(survey)
    return Section(inversion, inversion.model, method)
