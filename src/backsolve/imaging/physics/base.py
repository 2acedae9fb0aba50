"""All that the solver and the search know of a physics.

A model is the natural logarithm of each cell's value (ohm m or m/s). Data are the readings in the
space where the physics is most nearly linear: the logarithm of a resistance's size, or a time.
"""

from abc import ABC, abstractmethod
from typing import ClassVar, TypeAlias

import numpy as np
from scipy.sparse import csr_array

import backsolve.running.compiling  # noqa: F401
from backsolve.arrays import Floats
from backsolve.imaging.grid import Grid
from backsolve.imaging.survey import Survey

Jacobian: TypeAlias = Floats | csr_array


class Physics(ABC):
    """The forward model of every reading of one survey, on one grid.

    `draft` gives up some accuracy for speed, for early iterations and for searching.
    """

    quantity: ClassVar[str]
    unit: ClassVar[str]

    def __init__(self, survey: Survey, grid: Grid, *, draft: bool = False) -> None:
        self.survey = survey
        self.grid = grid

    @staticmethod
    @abstractmethod
    def choose_grid(survey: Survey) -> Grid:
        """Cells that suit the survey's spacing and reach."""

    @abstractmethod
    def starting_model(self) -> Floats:
        """A plain earth that roughly explains the readings."""

    @abstractmethod
    def observed(self) -> tuple[Floats, Floats]:
        """The survey's values and errors, as data."""

    @abstractmethod
    def response(self, model: Floats) -> Floats:
        """The data that this earth would give: one forward solve."""

    @abstractmethod
    def linearise(self, model: Floats) -> tuple[Floats, Jacobian]:
        """The response and its derivatives, (readings, cells). Sparse for a long line."""

    @abstractmethod
    def predict(self, model: Floats) -> Floats:
        """The response in the unit and with the sign of `value`. It needs no measured values."""

    def reach(self) -> Floats:
        """Per column, the depth below which the layout cannot tell one earth from another."""
        return np.full(self.grid.shape[0], np.inf)

    def as_data(self, values: Floats) -> Floats:
        """Turn what `predict` gives into what `response` gives."""
        return values
