"""Forward models: a response and its Jacobian on a grid."""

from importlib import import_module

from backsolve.imaging.physics.base import Physics
from backsolve.imaging.survey import Survey


def physics_of(survey: Survey) -> type[Physics]:
    """The class named after the survey's kind, in the package of that name."""
    package = import_module(f"{__name__}.{survey.kind}")
    physics: type[Physics] = getattr(package, survey.kind.capitalize())
    return physics
