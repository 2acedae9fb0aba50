"""Where a box of other ground would best explain what a sketch leaves in the residuals."""

from typing import NamedTuple

import numpy as np

from backsolve.arrays import Floats, Integers
from backsolve.imaging.search.parts.frame import Frame
from backsolve.imaging.search.posterior import Posterior

PROBES = 64
TYPICAL_CONTRAST = 1.2
STRONGEST_CONTRAST = 2.0


class Find(NamedTuple):
    """contrast: in the logarithm. beneath: the model's mean over the frame."""

    frame: Frame
    contrast: float
    beneath: float


def scan(posterior: Posterior, rng: np.random.Generator, *, layer: bool = False) -> Find:
    """A matched filter over boxes of every size, allowing for the refit of the sketch's values.

    A layer is a box as wide as the grid that reaches its base.
    """
    site, grid = posterior.site, posterior.site.canvas.grid
    columns, layers = grid.shape
    seen_layers = int(np.searchsorted(grid.depth, site.canvas.reach))
    left, right = (np.array([0]), np.array([columns])) if layer else _spans(columns, columns)
    top, base = _spans(layers, seen_layers)
    if layer:
        top, base = np.arange(1, seen_layers), np.full(seen_layers - 1, layers)

    totals = np.zeros((columns + 1, layers + 1, PROBES + 1), dtype=np.float32)
    totals[1:, 1:] = _filters(posterior, rng).reshape(columns, layers, -1).cumsum(0).cumsum(1)
    strips = totals[right] - totals[left]
    boxes = strips[:, base] - strips[:, top]
    match = boxes[..., 0]
    information = np.einsum("ijk,ijk->ij", boxes[..., 1:], boxes[..., 1:]) + TYPICAL_CONTRAST**-2
    contrast = np.clip(match / information, -STRONGEST_CONTRAST, STRONGEST_CONTRAST)
    gain = contrast * (2 * match - contrast * information) - np.log(information)

    i, j = np.unravel_index(np.argmax(gain), gain.shape)
    x, depth = grid.x_edges[[left[i], right[i]]], grid.depth_edges[[top[j], base[j]]]
    beneath = site.picture(posterior.model)[left[i] : right[i], top[j] : base[j]].mean()
    frame = Frame(x.mean(), x[1] - x[0], depth[0], depth[1] - depth[0])
    return Find(frame, float(contrast[i, j]), float(beneath))


def _filters(posterior: Posterior, rng: np.random.Generator) -> Floats:
    """(cells, 1 + probes): each cell's match with the residuals, and with unexplained noise."""
    count = len(posterior.residuals)
    design = posterior.design
    data = posterior.residuals / np.sqrt(posterior.noise) + design @ posterior.offsets
    probes = np.column_stack([data, rng.standard_normal((count, PROBES)) / np.sqrt(PROBES)])
    probes -= design @ (posterior.covariance @ (design.T @ probes))
    probes /= np.sqrt(posterior.noise)
    return np.asarray(posterior.jacobian.T @ probes.astype(posterior.jacobian.dtype))


def _spans(cells: int, starts: int) -> tuple[Integers, Integers]:
    """Ranges of cells: lengths grow by half, and long ones are tried at fewer places."""
    lengths = np.unique(np.minimum(np.round(2 * 1.5 ** np.arange(12)), cells).astype(int))
    spans = {
        (start, min(start + length, cells))
        for length in lengths
        for start in range(0, min(starts, cells - length * 2 // 3), max(1, length // 4))
    }
    first, last = np.array(sorted(spans)).T
    return first, last
