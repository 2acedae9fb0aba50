"""A long line is searched in overlapping pieces, so that time grows in step with its length."""

from dataclasses import replace

import numpy as np

from backsolve.imaging.history import History
from backsolve.imaging.search.blend import GOOD_CHI2, Blend
from backsolve.imaging.search.site import Site, chi2_of
from backsolve.imaging.survey import REMOTE, STATION_COLUMNS, Survey

# In stations: the longest line that is searched whole, a piece, and the least overlap.
LONGEST_WHOLE, PIECE, OVERLAP = 130, 90, 30
FEWEST_READINGS = 20
# Where no piece has readings, the bounds lie this far off in the logarithm.
UNKNOWN_REACH = 1.5


def cut(survey: Survey) -> list[Survey]:
    """The pieces, each with the readings that lie wholly within it. None if the line is short."""
    x = np.unique(survey.stations[:, 0]).tolist()
    if len(x) <= LONGEST_WHOLE:
        return []
    count = int(np.ceil((len(x) - OVERLAP) / (PIECE - OVERLAP)))
    firsts = np.linspace(0, len(x) - PIECE, count).round().astype(int)
    pieces = [_between(survey, x[first], x[first + PIECE - 1]) for first in firsts]
    return [piece for piece in pieces if len(piece.readings) >= FEWEST_READINGS]


def _between(survey: Survey, start: float, end: float) -> Survey:
    kept = (survey.stations[:, 0] >= start) & (survey.stations[:, 0] <= end)
    piece = survey.take(
        survey.valid & (kept[survey.layout] | (survey.layout == REMOTE)).all(axis=1)
    )
    rows = dict(enumerate(np.cumsum(kept) - 1))
    columns = {c: piece.readings[c].map(rows).astype("Int64") for c in STATION_COLUMNS[survey.kind]}
    return replace(piece, stations=survey.stations[kept], readings=piece.readings.assign(**columns))


def join(site: Site, blends: list[Blend]) -> Blend:
    """Each piece counts most at its middle. Ground that only the whole line sees stays plain."""
    grid, plain = site.fine_canvas.grid, site.refined(site.plain)
    x, depth, visibility = grid.x[:, None], grid.depth[None], site.refined(site.visibility)
    total = np.full(grid.size, 1e-6)
    change, reaches = np.zeros(grid.size), UNKNOWN_REACH * np.array([total, total])
    for blend in blends:
        model, sight, down, up = (
            blend.grid.interpolate(cells, x, depth).ravel()
            for cells in (blend.model, blend.visibility, *blend.reaches)
        )
        start, end = blend.grid.x_edges[[0, -1]]
        inwards = np.minimum(grid.x - start, end - grid.x) / (end - start)
        weight = np.repeat((inwards > 0) * (inwards + 0.05) ** 3, grid.shape[1])
        change += weight * np.clip(1.5 - 2 * (visibility - sight), 0, 1) * (model - plain)
        reaches += weight * np.array([down, up])
        total += weight
    usual = min(float(np.mean([blend.chi2 for blend in blends])), GOOD_CHI2)
    chi2 = max(chi2_of(site.misfit.residuals(site.plain)), usual)
    history = History.joined([blend.history for blend in blends])
    return Blend(grid, plain + change / total, visibility, reaches / total, chi2, history)
