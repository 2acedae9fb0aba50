"""The image of the ground that an inversion gives back."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from backsolve.arrays import Floats
from backsolve.errors import InputError
from backsolve.imaging.grid import Grid
from backsolve.imaging.history import History
from backsolve.imaging.local.inversion import Inversion
from backsolve.imaging.physics.base import Physics
from backsolve.imaging.survey import Survey
from backsolve.imaging.verdict import Verdict

DEVIATIONS_FOR_90_PERCENT = 1.645
SEEN = 0.5


@dataclass(eq=False, repr=False)
class Section:
    """Resistivity in ohm m, or velocity in m/s, under a line. z is elevation throughout.

    model: the natural logarithm of each cell's value.
    band: the same for the 90% bounds; None where they are to be linearised on demand.
    finer: the grid of both, if it is not the local inversion's.
    """

    inversion: Inversion
    model: Floats
    method: str = "local"
    band: tuple[Floats, Floats] | None = None
    history: History | None = None
    finer: Grid | None = None
    settings: dict[str, Any] = field(default_factory=dict)

    @property
    def survey(self) -> Survey:
        """The readings, with the errors that the inversion used."""
        return self.inversion.survey

    @cached_property
    def physics(self) -> Physics:
        physics = self.inversion.misfit.physics
        return type(physics)(physics.survey, self.finer) if self.finer else physics

    @property
    def grid(self) -> Grid:
        return self.finer or self.inversion.misfit.physics.grid

    @property
    def chi2(self) -> float:
        """The mean squared misfit over error of the kept readings, without robust weights."""
        return self.verdict.chi2

    @property
    def status(self) -> str:
        """``"fitted"`` or ``"stalled"``."""
        return self.verdict.status

    @cached_property
    def verdict(self) -> Verdict:
        inversion = self.inversion
        known = self.model is inversion.model
        predicted = inversion.predicted if known else self.predict(self.survey)
        return Verdict(self.survey, predicted, inversion.rejected)

    @cached_property
    def plain(self) -> "Section":
        """The local inversion from which a search set out."""
        return self if self.method == "local" else Section(self.inversion, self.inversion.model)

    @cached_property
    def visibility(self) -> Floats:
        """Per cell, from 1 to 0. Under 0.5 the readings do not see the ground."""
        if self.finer is not None:
            x, depth = self.finer.x[:, None], self.finer.depth[None]
            return self.plain.grid.interpolate(self.plain.visibility, x, depth).ravel()
        # Little current enters resistive rock, yet well within reach it is seen to be there.
        reach = self.physics.reach()[:, None]
        floor = np.isfinite(reach) * 1.5 * (1 - self.grid.depth / reach)
        return np.maximum(self.inversion.visibility(), floor.clip(0, 1).ravel())

    @property
    def notes(self) -> list[str]:
        """What the user should know of how the file was understood, and of the result."""
        notes = list(self.survey.notes)
        if self.method == "search" and self.model is self.inversion.model:
            notes.append("No sharper earth fitted the readings, so this is the plain inversion.")
        if self.status == "stalled" and np.isin(self.inversion.model, self.inversion.limits).any():
            notes.append("Cells are held at your limits, which may be why the readings do not fit.")
        return notes

    def __repr__(self) -> str:
        return (
            f"<Section of {self.survey.name}: {self.method}, {self.status}, chi2 {self.chi2:.3g}>"
        )

    def sample(self, x: ArrayLike, z: ArrayLike) -> Floats:
        """The value at each point: NaN above the ground and beyond the section's ends."""
        return self._sample(self.model, x, z)

    def bounds(self, x: ArrayLike, z: ArrayLike) -> tuple[Floats, Floats]:
        """The range that holds the true value nine times in ten."""
        low, high = self._band
        return self._sample(low, x, z), self._sample(high, x, z)

    def predict(self, survey: Survey) -> Floats:
        """What each reading of a survey on this line would be, in the unit of its `value`."""
        if not isinstance(survey, Survey):
            raise InputError(f"predict: got {survey!r}. Give a survey, as from read_survey.")
        if survey.kind != self.survey.kind:
            raise InputError(f"a {self.survey.kind} section cannot predict a {survey.kind} survey.")
        if survey.readings.empty:
            return np.empty(0)
        x, (start, end) = survey.stations[:, 0], self.grid.x_edges[[0, -1]]
        if x.max() < start or x.min() > end:
            raise InputError(
                f"predict: {survey.name} lies from x = {x.min():g} to {x.max():g} m, but the "
                f"section from {start:g} to {end:g} m. Give both the same origin."
            )
        return type(self.physics)(survey, self.grid).predict(self.model)

    def depth_to(self, value: float) -> pd.DataFrame:
        """Per column, the depth in metres at which the ground first passes `value`.

        `depth_low` and `depth_high` are where the bounds pass it; NaN where it is not reached.
        """
        if not 0 < value < np.inf:
            raise InputError(f"depth_to: expected a positive value, got {value!r}.")
        level = np.log(value)
        sign = 1 if np.median(self.model.reshape(self.grid.shape)[:, 0]) < level else -1
        late, early = self._band[::sign]
        models = {"depth": self.model, "depth_low": early, "depth_high": late}
        depths = {key: _first_rise(self.grid, sign * (m - level)) for key, m in models.items()}
        return pd.DataFrame(
            {"x": self.grid.x, "ground": self.grid.elevation(self.grid.x), **depths}
        )

    @cached_property
    def table(self) -> pd.DataFrame:
        """One row per cell: its centre, value and bounds, and whether the readings see it."""
        x, z = self.grid.centres()
        low, high = self._band
        return pd.DataFrame(
            {
                "x": x,
                "z": z,
                "depth": np.tile(self.grid.depth, self.grid.shape[0]),
                "value": np.exp(self.model),
                "low": np.exp(low),
                "high": np.exp(high),
                "seen": self.visibility >= SEEN,
            }
        )

    def summary(self) -> dict[str, Any]:
        survey, verdict = self.survey, self.verdict
        rms, rms_unit = verdict.rms
        seen = (self.visibility >= SEEN).reshape(self.grid.shape)
        seen_depths = (seen * self.grid.depth_edges[1:]).max(axis=1)
        return {
            "job": "invert",
            "survey": survey.name,
            "kind": survey.kind,
            "format": survey.format,
            "method": self.method,
            "status": self.status,
            "chi2": self.chi2,
            "rms_residual": rms,
            "rms_residual_unit": rms_unit,
            "unit": self.physics.unit,
            "stations": len(survey.stations),
            "relief_m": float(np.ptp(survey.stations[:, 1])),
            "readings": len(survey.readings),
            "dropped": int((~survey.valid).sum()),
            "rejected_readings": (np.flatnonzero(verdict.rejected) + 1).tolist(),
            "blame": verdict.blame() if self.status == "stalled" else None,
            "error_model": vars(survey.error_model),
            "depth_of_investigation_m": float(seen_depths.max()),
            "cells": self.grid.size,
            "forward_solves": self.inversion.solves + (self.history.solves if self.history else 0),
            "notes": self.notes,
            "settings": self.settings,
        }

    @cached_property
    def _band(self) -> tuple[Floats, Floats]:
        reach = 0.0 if self.band else DEVIATIONS_FOR_90_PERCENT * self.inversion.deviation()
        low, high = self.band or (self.model - reach, self.model + reach)
        return np.clip(low, *self.inversion.limits), np.clip(high, *self.inversion.limits)

    def _sample(self, model: Floats, x: ArrayLike, z: ArrayLike) -> Floats:
        x, z = np.broadcast_arrays(np.asarray(x, dtype=float), np.asarray(z, dtype=float))
        grid = self.grid
        depth = grid.elevation(x) - z
        rounding = 1e-6 * grid.depth_edges[1]
        inside = (depth >= -rounding) & (x >= grid.x_edges[0]) & (x <= grid.x_edges[-1])
        return np.where(inside, np.exp(grid.interpolate(model, x, depth)), np.nan)[()]


def _first_rise(grid: Grid, excess: Floats) -> Floats:
    """Per column, the depth at which `excess` first reaches zero."""
    cells = excess.reshape(grid.shape)
    layer = np.argmax(cells >= 0, axis=1)
    columns = np.arange(len(cells))
    above, below = cells[columns, layer - 1], cells[columns, layer]
    share = np.divide(above, above - below, out=np.zeros(len(cells)), where=layer > 0)
    depth = grid.depth[layer - 1] + share * (grid.depth[layer] - grid.depth[layer - 1])
    return np.where(below < 0, np.nan, np.where(layer == 0, 0.0, depth))
