"""Read layers and anomalies off a blurred picture, as first guesses for a sketch."""

from itertools import combinations

import numpy as np
from scipy import ndimage

from backsolve.arrays import Floats
from backsolve.imaging.search.parts.frame import Frame
from backsolve.imaging.search.parts.rock import Host
from backsolve.imaging.search.site import Site

MOST_ANOMALIES = 4


def trace_layers(site: Site, model: Floats, count: int) -> tuple[Floats, Floats]:
    """The level of each of `count` layers, and the depths of their tops, (count - 1, columns)."""
    grid, picture = site.canvas.grid, site.picture(model)
    weights = site.picture(site.visibility) + 0.02
    deepest = max(int(np.searchsorted(grid.depth, site.canvas.reach)), count)
    breaks = np.array(list(combinations(range(1, deepest), count - 1)))
    # (choices, count, layers): which unit each layer of cells belongs to under each choice.
    unit = (np.arange(grid.shape[1]) >= breaks[:, :, None]).sum(axis=1)
    member = (unit[:, None, :] == np.arange(count)[:, None]).astype(float)

    totals, masses = member @ (weights * picture).sum(axis=0), member @ weights.sum(axis=0)
    levels = (totals / masses)[np.argmax((totals**2 / masses).sum(axis=1))]
    for _ in range(3):
        errors = weights[:, None, :] * (picture[:, None, :] - levels[:, None]) ** 2
        choice = np.argmin(np.tensordot(errors, member, axes=([1, 2], [1, 2])), axis=1)
        chosen = member[choice] * weights[:, None, :]
        levels = np.einsum("cul,cl->u", chosen, picture) / chosen.sum(axis=(0, 2))
    return levels, ndimage.median_filter(grid.depth_edges[breaks[choice]].T, size=(1, 7))


def trace_background(site: Site, model: Floats) -> tuple[Host, Floats]:
    """The plain ground, with the starting model's gradient, and the picture of what is left."""
    canvas = site.canvas
    rock = Host.of(0.0, canvas.rise)
    left = site.picture(model) - rock.draw(canvas, rock.values[None])[0]
    level = np.quantile(left.ravel(), 0.5, weights=site.visibility**2, method="inverted_cdf")
    return Host.of(float(level), canvas.rise), left - level


def trace_anomalies(site: Site, picture: Floats) -> list[tuple[Frame, float]]:
    """The frame and peak of each patch that stands out at half its height, the weightiest first."""
    grid = site.canvas.grid
    visible = picture * np.minimum(1.5 * site.picture(site.visibility), 1)
    left = np.abs(ndimage.gaussian_filter(visible, 0.7))
    x, depth = np.meshgrid(grid.x, grid.depth, indexing="ij")
    areas, found = site.picture(grid.areas), []
    for _ in range(2 * MOST_ANOMALIES):
        peak = np.unravel_index(np.argmax(left), left.shape)
        height = visible[peak]
        if left[peak] < 0.1 or not height:
            break
        patches = ndimage.label(visible / height > 0.5)[0]
        patch = patches == patches[peak]
        if np.all(left[patch] > 0):
            frame = _frame(x[patch], depth[patch], areas[patch])
            found.append((np.sum(visible[patch] ** 2), frame, float(picture[peak])))
        left[ndimage.binary_dilation(patch)] = 0
    found.sort(key=lambda anomaly: -anomaly[0])
    return [(f, h) for weight, f, h in found[:MOST_ANOMALIES] if weight > 0.08 * found[0][0]]


def _frame(x: Floats, depth: Floats, areas: Floats) -> Frame:
    """The box with the same moments."""
    middle, centre = np.average(x, weights=areas), np.average(depth, weights=areas)
    floor = areas.mean() / 12
    spread = np.average((x - middle) ** 2, weights=areas) + floor
    dip = np.clip(np.average((x - middle) * (depth - centre), weights=areas) / spread, -0.3, 0.3)
    across = depth - centre - dip * (x - middle)
    thickness = np.sqrt(12 * (np.average(across**2, weights=areas) + floor / 2))
    return Frame(
        *map(float, (middle, np.sqrt(12 * spread), centre - thickness / 2, thickness, dip))
    )
