"""Random lines over random earths, which the search learns from and is judged on."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import ArrayLike

from backsolve.arrays import Floats, Integers, Seed
from backsolve.imaging.grid import ground_through
from backsolve.imaging.survey import Kind, Survey
from backsolve.imaging.synthetic import layouts
from backsolve.imaging.synthetic.geology import FAMILIES, with_texture
from backsolve.imaging.synthetic.readings import (
    blank_survey,
    fine_grid,
    longest_span,
    measure,
    with_values,
)
from backsolve.imaging.synthetic.setting import VELOCITY_RANGE, Field, Setting

ARRAY_SHARES = {
    "dipole-dipole": 0.36,
    "wenner": 0.2,
    "schlumberger": 0.16,
    "gradient": 0.14,
    "pole-dipole": 0.1,
    "pole-pole": 0.04,
}
# How deep a survey sees, as a share of its line and of its longest reading.
SEEN_DEPTH = {"resistivity": (0.145, 0.25), "refraction": (0.17, 0.22)}
VALUE_RANGE = {"resistivity": (0.5, 50_000.0), "refraction": VELOCITY_RANGE}


@dataclass(frozen=True, eq=False)
class RandomEarth:
    """Call it with x and elevation for the true value, in ohm m or m/s.

    datum: (points, 2), the surface that `field` hangs from: the ground, or a gentler one.
    """

    kind: Kind
    family: str
    field: Field
    datum: Floats

    def __call__(self, x: ArrayLike, z: ArrayLike) -> Floats:
        x, z = np.broadcast_arrays(np.asarray(x, dtype=float), np.asarray(z, dtype=float))
        depth = np.maximum(0, np.interp(x, *self.datum.T) - z)
        return np.clip(np.exp(self.field(x, depth)), *VALUE_RANGE[self.kind])


def random_survey(
    kind: Kind, rng: Seed = None, *, family: str | None = None
) -> tuple[Survey, RandomEarth]:
    """A noisy survey, whose errors are the true noise level, and the earth that gave it."""
    rng = np.random.default_rng(rng)
    x, layout = (_random_spread if kind == "refraction" else _random_array)(rng)
    flat = blank_survey(kind, np.column_stack([x, np.zeros(len(x))]), layout)
    setting = Setting(kind, float(x[-1]), seen_depth(flat), rng)
    ground, datum = _random_ground(setting, x)

    shares = np.array([entry[1 + setting.seismic] for entry in FAMILIES.values()])
    family = family or str(rng.choice(list(FAMILIES), p=shares / shares.sum()))
    field = FAMILIES[family][0](setting)
    if setting.chance(0.3):
        field = with_texture(setting, field, setting.between(0.05, 0.2), setting.scale(0.05, 0.25))
    earth = RandomEarth(kind, family, field, datum)

    survey = replace(flat, stations=ground, name=family)
    exact = measure(survey, earth, fine_grid(survey, ground))
    noise: float | str = f"{setting.between(1, 5):.1f}%"
    if setting.seismic:
        # No crew would settle for picks whose error is a large part of the time.
        noise = round(float(np.clip(0.05 * np.median(exact), 2e-4, setting.scale(2e-4, 1e-3))), 5)
    survey = with_values(survey, exact, noise, rng.standard_normal(len(exact)))
    return survey.take(survey.valid), earth


def seen_depth(survey: Survey) -> float:
    of_line, of_span = SEEN_DEPTH[survey.kind]
    return min(of_line * float(np.ptp(survey.stations[:, 0])), of_span * longest_span(survey))


def judged_points(survey: Survey) -> tuple[Floats, Floats]:
    """x and elevation of 80 by 30 points down to the depth seen, less the two blind corners."""
    ground = ground_through(survey.stations)
    start, end = ground[[0, -1], 0]
    x, depth = np.meshgrid(
        start + (end - start) * (np.arange(80) + 0.5) / 80,
        seen_depth(survey) * (np.arange(30) + 0.5) / 30,
        indexing="ij",
    )
    seen = 1.5 * depth < np.minimum(x - start, end - x)
    return x[seen], np.interp(x[seen], *ground.T) - depth[seen]


def _random_array(rng: np.random.Generator) -> tuple[Floats, Integers]:
    count = int(rng.integers(24, 73))
    array = str(rng.choice(list(ARRAY_SHARES), p=list(ARRAY_SHARES.values())))
    channels = count if rng.random() < 0.75 else max(24, int(count * rng.uniform(0.5, 0.8)))
    layout = layouts.roll_along(layouts.array_levels(array, channels), count)
    if rng.random() < 0.25:
        layout = layout[rng.random(len(layout)) < rng.uniform(0.7, 1)]
    return np.exp(rng.uniform(np.log(0.5), np.log(10))) * np.arange(count), layout


def _random_spread(rng: np.random.Generator) -> tuple[Floats, Integers]:
    count = int(rng.integers(24, 73))
    every = rng.integers(2, min(8, count // 4) + 1)
    shots = np.round(np.linspace(0, count - 1, 1 + count // every))
    if rng.random() < 0.4:
        shots = np.append(-0.5, shots[1:] + 0.5)
    if rng.random() < 0.3:
        beyond = rng.integers(2, 7)
        shots = np.r_[-beyond, shots, count - 1 + beyond]
    channels = count if rng.random() < 0.8 else max(24, int(count * rng.uniform(0.5, 0.8)))
    x, layout = layouts.spread(np.arange(float(count)), shots, channels)
    return np.exp(rng.uniform(0, np.log(6))) * (x - x[0]), layout


def _random_ground(setting: Setting, x: Floats) -> tuple[Floats, Floats]:
    """The ground, and the datum of the rocks beneath, which may follow only part of its relief."""
    slope = setting.chance(0.6) * setting.between(-0.12, 0.12)
    hills = setting.length * setting.scale(0.004, 0.035) * setting.waves(0.3, 2)(x)
    if setting.chance(0.5):
        slope, hills = 0, 0 * hills
    followed = 1 if setting.seismic or setting.chance(0.6) else setting.between(0.3, 1)
    return np.column_stack([x, slope * x + hills]), np.column_stack(
        [x, slope * x + followed * hills]
    )
