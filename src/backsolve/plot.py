"""Every figure of the reports. Each draws on `ax`, or on new axes, and returns them."""

from backsolve.reporting.fits.cohort import fitted, learning_curve, parameter
from backsolve.reporting.fits.single import curve, illustration
from backsolve.reporting.sections.ground import rays, section, uncertainty
from backsolve.reporting.sections.readings import (
    error_model,
    predicted,
    pseudosection,
    residual_map,
    residuals,
    travel_times,
)
from backsolve.reporting.sections.search import q_table, search_history

__all__ = [
    "curve",
    "error_model",
    "fitted",
    "illustration",
    "learning_curve",
    "parameter",
    "predicted",
    "pseudosection",
    "q_table",
    "rays",
    "residual_map",
    "residuals",
    "search_history",
    "section",
    "travel_times",
    "uncertainty",
]
