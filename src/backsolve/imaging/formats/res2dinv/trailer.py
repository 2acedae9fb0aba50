"""What follows the readings: topography, and whether the line lay under water."""

import numpy as np

from backsolve import limits
from backsolve.arrays import Floats
from backsolve.imaging.formats.lines import Lines

HORIZONTAL, ALONG_GROUND = 1, 2


def read_topography(lines: Lines, x: Floats) -> tuple[Floats | None, int]:
    """The points, and how their x is measured. x: that of the electrodes."""
    _skip_to_label(lines)
    if not (line := lines.peek()) or not any(line.values):
        return None, 0
    flag = lines.choice("the topography flag", (0, HORIZONTAL, ALONG_GROUND))
    rows = lines.rows(lines.count("topography points", limits.READINGS), "topography points")
    if not rows:
        return None, 0
    ground = lines.table(rows, 2)
    lines.require(np.abs(ground) < 1e7, rows, "a point's x and elevation")
    line = lines.peek()
    if line and len(line.values) == 2 and any(line.values):
        raise lines.error(line, f"{len(rows)} topography points are promised, but more follow.")
    # The list may be measured from another origin. Next comes the first electrode's point.
    if line and line.values[:1] and line.values[0] in range(1, len(rows) + 1) and len(x):
        lines.take("")
        shifted = ground + np.array([x.min() - ground[int(line.values[0]) - 1, 0], 0])
        if _covers(shifted, x) and not _covers(ground, x):
            ground = shifted
    return ground, flag


def refuse_water(lines: Lines) -> None:
    """After no fixed regions: a flag, the water's resistivity, and its left and right limits."""
    ending = lines.filled[lines.place :][:6]
    for place in range(len(ending) - 3):
        regions, flag, resistivity, ends = (line.values for line in ending[place : place + 4])
        flagged = regions == [0] and flag in ([1], [2])
        if flagged and len(resistivity) == 1 and resistivity[0] > 0 and len(ends) == 2:
            raise lines.error(
                ending[place + 1],
                "a water layer is declared, or topography follows the closing zeros. Only surface "
                'lines can be inverted; head a late list "Topography in separate list".',
            )


def _skip_to_label(lines: Lines) -> None:
    """People also paste a labelled list after the closing zeros."""
    for place in range(lines.place, len(lines.filled)):
        line = lines.filled[place]
        if line.says("topo" if place == lines.place else "topography in"):
            lines.place = place + 1
            return
        if any(line.values):
            return


def _covers(ground: Floats, x: Floats) -> bool:
    return bool(ground[:, 0].min() <= x.min() + 1e-3 and ground[:, 0].max() >= x.max() - 1e-3)
