"""What the layout and picks of a spread say about the cells and the earth to start from."""

import numpy as np

from backsolve.arrays import Floats
from backsolve.imaging.geometry import offsets
from backsolve.imaging.grid import Grid, ground_through, thickening_layers
from backsolve.imaging.survey import Survey

TOP_LAYER = 0.2  # of the station spacing
LAYER_GROWTH = 1.1
DEPTH_PER_OFFSET = 1 / 3


def station_spacing(survey: Survey) -> float:
    """The usual step between geophones, or between shots where those are the more numerous."""
    places = max((np.unique(x) for x in survey.stations[survey.layout.T, 0]), key=len)
    if len(places) < 2:
        places = np.unique(survey.stations[:, 0])
    if len(places) < 2:
        return 1.0
    # Stations that nearly coincide must not set the scale.
    gaps = np.diff(places)
    return float(np.median(gaps[gaps >= 0.1 * np.quantile(gaps, 0.75, method="lower")]))


def subdivide(points: Floats, probes: Floats, steps: Floats) -> Floats:
    """`points`, and as many between them as make the gaps about `steps` wide near `probes`."""
    count = np.append(0, np.cumsum(np.diff(probes) * 2 / (steps[:-1] + steps[1:])))
    at_points = np.interp(points, probes, count)
    parts = np.maximum(1, np.ceil(np.diff(at_points) - 0.3))
    index = np.append(0, np.cumsum(parts))
    divided = np.interp(np.interp(np.arange(index[-1] + 1), index, at_points), count, probes)
    divided[index.astype(int)] = points
    return divided


def probe_line(points: Floats, stations: Floats) -> tuple[Floats, Floats]:
    """Close places along `points`, and how far each is from the nearest of `stations` (sorted)."""
    probes = np.interp(np.arange(32 * len(points) - 31) / 32, np.arange(len(points)), points)
    nearest = np.rint(np.interp(probes, stations, np.arange(len(stations)))).astype(int)
    return probes, np.abs(probes - stations[nearest])


def choose_grid(survey: Survey) -> Grid:
    """A column for each station, wider ones in the gaps, and layers that thicken with depth."""
    spacing = station_spacing(survey)
    ground = ground_through(survey.stations)
    x = ground[:, 0]
    ends = np.array([x[0] - spacing / 2, x[-1] + spacing / 2])
    probes, distance = probe_line(np.r_[ends[0], x, ends[1]], x)
    # A shot between every two geophones doubles what the picks can tell apart.
    interleaved = np.mean(np.abs(np.diff(x) / spacing - 0.5) < 0.2) > 0.8
    widths = spacing / (2 if interleaved else 1) + 0.3 * np.maximum(0, distance - 2 * spacing)

    depth = max(DEPTH_PER_OFFSET * offsets(survey.stations, survey.layout).max(), 2 * spacing)
    depth_edges = thickening_layers(TOP_LAYER * spacing, LAYER_GROWTH, depth)
    return Grid(subdivide(ends, probes, widths), depth_edges, ground)


def fit_gradient(offset: Floats, time: Floats) -> tuple[float, float]:
    """The surface velocity v and gradient g that best give t = (2 / g) asinh(g x / 2 v).

    The fit is to the logarithms in the L1 norm, which wild picks do not move.
    """
    usable = (offset > 0) & (time > 0)
    every = 1 + usable.sum() // 1000
    offset, time = offset[usable][::every], time[usable][::every]
    doubling_depth = offset.max() * np.geomspace(0.005, 5, 40)[:, None]
    log_speeds = np.log(2 * doubling_depth * np.arcsinh(offset / (2 * doubling_depth)) / time)
    log_speed = np.median(log_speeds, axis=1, keepdims=True)
    best = np.abs(log_speeds - log_speed).sum(axis=1).argmin()
    speed = float(np.exp(log_speed[best, 0]))
    return speed, speed / float(doubling_depth[best, 0])
