"""The shared model as one case sees it."""

import numpy as np

from backsolve.arrays import Floats
from backsolve.calibration.agents.inference.trail import Trail
from backsolve.calibration.agents.planner.experience import Setting
from backsolve.calibration.agents.planner.kernel import LEVEL_VARIANCE, matern
from backsolve.calibration.agents.planner.reading import Reading
from backsolve.calibration.agents.planner.shared import SharedModel

MOST_CASES_COMPARED = 60


class Forecast:
    """A case's misses, in tolerances, as the shared model expects them at any place.

    All surfaces are stacked, so that one evaluation is a handful of array operations.
    Shapes: s surfaces, r remembered runs, c columns, n parameters, m measured points.
    """

    def __init__(self, shared: SharedModel, setting: Setting, trail: Trail) -> None:
        self._surfaces = surfaces = shared.surfaces()
        self._inputs, self._cases, size = shared.inputs, shared.cases, shared.size
        self._features, self._own = shared.features(setting), shared.cases == setting.number
        self._reading = Reading([c for surface in surfaces for c in surface.channels], trail)
        self.places = shared.inputs[:, :size] + 0.5

        widths = [surface.weights.shape[1] for surface in surfaces]
        self._group = group = np.repeat(np.arange(len(surfaces)), widths)  # (c,)
        weights = self._stacked([surface.weights for surface in surfaces])
        owned = weights * self._own
        bending = np.array([surface.kernel.bending for surface in surfaces]) ** 2
        slope = np.array([surface.kernel.slope for surface in surfaces])[group] ** 2
        shares = np.array([surface.kernel.shares for surface in surfaces])[group]
        own_offset, own_bending, own_slope, *_ = shares.T[:, :, None]

        self._bending = bending[:, :size]  # (s, n)
        self._apart = bending[:, size:] @ ((shared.inputs[:, size:] - self._features) ** 2).T
        self._smooth = weights + own_bending * owned  # (c, r)
        self._offsets = own_offset * weights
        linear = ((weights + own_slope * owned) @ shared.inputs) * slope
        self._slope, self._by_facts = linear[:, :size], linear[:, size:]
        self._level = (LEVEL_VARIANCE * weights + own_offset * owned).sum(axis=1)
        self._level += self._by_facts @ self._features - 0.5 * self._slope.sum(axis=1)

    @classmethod
    def of(cls, shared: SharedModel, setting: Setting, trail: Trail) -> "Forecast | None":
        """None until every target of the case has been learned."""
        if not shared.is_ready:
            return None
        known = {c.name for surface in shared.surfaces() for c in surface.channels}
        return cls(shared, setting, trail) if known >= trail.case.targets.keys() else None

    def at(self, place: Floats) -> tuple[Floats, Floats]:
        """The misses (m,) and their Jacobian (m, n)."""
        return self._reading.linearised(*self._columns(place))

    def over(self, places: Floats) -> Floats:
        """The misses (places, m)."""
        squares = (self.places - places[:, None]) ** 2 @ self._bending.T + self._apart.T
        smooth = matern(squares)[0].transpose(2, 0, 1)
        columns = self._level + places @ self._slope.T
        for surface, block in enumerate(smooth):
            members = self._group == surface
            columns[:, members] += block @ self._smooth[members].T
        return self._reading.misses(columns)

    def recalled(self) -> Floats:
        """The misses (r, m) at `places`, roughly and quickly: those runs, moved to these facts."""
        columns = self._stacked([surface.values for surface in self._surfaces]).T
        facts = self._inputs[:, self.places.shape[1] :]
        return self._reading.misses(columns + (self._features - facts) @ self._by_facts.T)

    def doubt(self, place: Floats, weights: Floats) -> Floats:
        """(n, n): a short step's weighted misses are expected to err by ``step' doubt step``."""
        at, size = np.append(place - 0.5, self._features), len(place)
        doubts = [surface.doubt(at, self._inputs, self._own, size) for surface in self._surfaces]
        return np.tensordot(weights**2 @ self._gains(place) ** 2, doubts, axes=1)

    def deviations(self, place: Floats) -> Floats:
        """(m, cases): how the misses would shift if this case were like each earlier one."""
        numbers = np.unique(self._cases)[-MOST_CASES_COMPARED:]
        offsets = self._offsets @ (self._cases[:, None] == numbers)
        return self._reading.linearised(self._columns(place)[0], offsets)[1]

    def _gains(self, place: Floats) -> Floats:
        """(m, s): how much each miss changes with the columns of each surface."""
        members = np.eye(len(self._surfaces))[self._group]
        return self._reading.linearised(self._columns(place)[0], members)[1]

    def _stacked(self, blocks: list[Floats]) -> Floats:
        """(c, r) from each surface's (rows, columns), with zero for the runs that it lacks."""
        stack = np.zeros((len(self._group), len(self._own)))
        for number, (surface, block) in enumerate(zip(self._surfaces, blocks, strict=True)):
            first = np.searchsorted(self._group, number)
            stack[first : first + block.shape[1], surface.rows] = block.T
        return stack

    def _columns(self, place: Floats) -> tuple[Floats, Floats]:
        """The columns (c,) and their Jacobian (c, n)."""
        steps = self.places - place
        smooth, falling = matern(self._bending @ (steps * steps).T + self._apart)
        columns = np.einsum("cr,cr->c", self._smooth, smooth[self._group])
        slopes = ((self._smooth * falling[self._group]) @ steps) * self._bending[self._group]
        return columns + self._level + self._slope @ place, slopes + self._slope
