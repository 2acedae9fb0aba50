"""Families of random earths: strata, and the features that are set into them."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from backsolve.arrays import Flags, Floats
from backsolve.imaging.synthetic.setting import Curve, Field, Setting

Region = Callable[[Floats, Floats], Flags]


def _stack(units: Sequence[Field], boundaries: Sequence[Curve]) -> Field:
    def field(x: Floats, depth: Floats) -> Floats:
        above = [depth < boundary(x) for boundary in boundaries]
        return np.select(above, [unit(x, depth) for unit in units[:-1]], units[-1](x, depth))

    return field


def _fill(base: Field, region: Region, level: float) -> Field:
    return lambda x, depth: np.where(region(x, depth), level, base(x, depth))


def _level_at(base: Field, x: float, depth: float) -> float:
    return float(base(np.array([x]), np.array([depth]))[0])


def layers(setting: Setting) -> Field:
    """Two to four layers: flat, dipping or wavy, parallel or pinching out."""
    count = int(setting.rng.choice([2, 3, 4], p=[0.35, 0.45, 0.2]))
    thicknesses = setting.rng.uniform(0.4, 1.6, count - 1) * 1.4 ** np.arange(count - 1)
    deepest = setting.between(0.1 + 0.1 * count, 0.8) if count > 2 else setting.scale(0.12, 0.7)
    means = deepest * np.cumsum(thicknesses) / thicknesses.sum()
    dip, relief = setting.chance(0.45) * setting.between(-1.5, 1.5), setting.chance(0.45) * 0.3
    if setting.chance(0.5):
        shape = setting.boundary(0, dip=dip * means.mean(), relief=relief * means.mean())
        boundaries = [_lowered(shape, mean * setting.depth) for mean in means]
    else:
        boundaries = [
            setting.boundary(mean, dip=dip * mean * setting.between(-0.3, 1), relief=relief * mean)
            for mean in means
        ]
    return _stack(setting.units(count), boundaries)


def _lowered(curve: Curve, metres: float) -> Curve:
    return lambda x: curve(x) + metres


def bedrock(setting: Setting) -> Field:
    """Cover on rock of strong relief, sometimes with a weathered zone or a gradual change."""
    mean = setting.between(0.2, 0.6)
    top = setting.boundary(
        mean, dip=mean * setting.between(-0.8, 0.8), relief=mean * setting.between(0.2, 0.6)
    )
    if setting.chance(0.25):
        weathered = _lowered(top, -setting.depth * mean * setting.between(0.3, 0.6))
        return _stack(setting.units(3), [weathered, top])
    cover, rock = setting.units(2)
    if setting.chance(0.75):
        return _stack([cover, rock], [top])
    width = setting.depth * setting.between(0.05, 0.2)

    def field(x: Floats, depth: Floats) -> Floats:
        share = (1 + np.tanh((depth - top(x)) / width)) / 2
        return (1 - share) * cover(x, depth) + share * rock(x, depth)

    return field


def valley(setting: Setting) -> Field:
    """One or two troughs, cut into the rock under a cover or open at the surface."""
    cover = setting.between(0.08, 0.3) * (setting.seismic or setting.chance(0.7))
    shoulder = setting.boundary(cover, dip=cover * setting.between(-1, 1), relief=0.15 * cover)
    count = 1 + setting.chance(0.25)
    centres = setting.length * setting.rng.uniform(0.25, 0.75, count)
    widths = setting.length * setting.rng.uniform(0.06, 0.22, (2, count)) / np.sqrt(count)
    cuts = setting.depth * setting.rng.uniform(0.25, 0.85 - cover, count)
    steepness = setting.scale(1.3, 5)

    def floor(x: Floats) -> Floats:
        offset = x[..., None] - centres
        across = np.abs(offset) / np.where(offset < 0, widths[0], widths.mean(axis=0))
        return shoulder(x) + (cuts * np.exp(-(across**steepness))).max(axis=-1)

    if cover and setting.chance(0.35):
        return _stack(setting.units(3), [shoulder, floor])
    rim = 0.0 if cover else -0.05 * setting.depth
    return _stack(setting.units(2), [_lowered(floor, rim)])


@dataclass(frozen=True)
class _Lens:
    """Sizes are halves, in metres. `squareness` is 2 for an ellipse and large for a slab."""

    x: float
    depth: float
    width: float
    height: float
    slope: float
    squareness: float

    def radius(self, x: Floats, depth: Floats) -> Floats:
        along = np.abs(x - self.x) / self.width
        down = np.abs(depth - self.depth - self.slope * (x - self.x)) / self.height
        return np.linalg.norm([along, down], ord=self.squareness, axis=0)

    def holds(self, x: Floats, depth: Floats) -> Flags:
        return self.radius(x, depth) < 1


def _lens(setting: Setting, top: float, bottom: float, width: float) -> _Lens:
    """Between these shares of the depth, over this share of the line."""
    x = setting.length * (0.5 + setting.between(-1, 1) * max(0.05, 0.35 - width / 2))
    half_width, middle = setting.length * width / 2, setting.depth * (top + bottom) / 2
    slope = setting.chance(0.4) * setting.between(-0.6, 0.6) * middle / half_width
    squareness = np.inf if setting.chance(0.5) else setting.scale(2, 4)
    height = setting.depth * (bottom - top) / 2
    return _Lens(x, middle, half_width, height, float(np.clip(slope, -1, 1)), squareness)


def _embed(setting: Setting, base: Field, lenses: Sequence[_Lens], alike: float) -> Field:
    """`alike` is the chance that the bodies are of one rock."""
    contrast, same, field = setting.contrast(), setting.chance(alike), base
    for lens in lenses:
        field = _fill(field, lens.holds, _level_at(base, lens.x, lens.depth) + contrast)
        contrast = contrast if same else setting.contrast()
    return field


def with_body(setting: Setting, base: Field) -> Field:
    top = setting.scale(0.04, 0.45)
    bottom = top + setting.between(max(0.12, 0.5 * top), 0.65)
    return _embed(setting, base, [_lens(setting, top, bottom, setting.scale(0.1, 0.6))], 1)


def with_stacked_bodies(setting: Setting, base: Field) -> Field:
    """One body over another, with a gap. The deeper is thicker, or nothing would see it."""
    top = setting.between(0.03, 0.18)
    bottom = top + setting.between(0.06, 0.17)
    lower_top = bottom + setting.between(0.1, 0.3)
    upper = _lens(setting, top, bottom, setting.between(0.2, 0.65))
    lower = _lens(setting, lower_top, lower_top + setting.between(0.2, 0.5), 0.4)
    offset = setting.chance(0.6) * upper.width
    lower = replace(
        upper,
        x=upper.x + offset * setting.between(-0.5, 0.5),
        width=upper.width + offset * setting.between(-0.3, 0.4),
        depth=lower.depth,
        height=lower.height,
    )
    return _embed(setting, base, [upper, lower], 0.75)


def with_bodies_in_a_row(setting: Setting, base: Field) -> Field:
    count = int(setting.rng.choice([2, 3, 4], p=[0.55, 0.3, 0.15]))
    pitch = setting.between(0.45, 0.8) / count
    lenses = []
    for place in np.arange(count) - (count - 1) / 2:
        top = setting.scale(0.04, 0.35)
        bottom = top + setting.between(0.15, 0.45)
        lens = _lens(setting, top, bottom, pitch * setting.between(0.35, 0.8))
        x = setting.length * (0.5 + pitch * (place + setting.between(-0.1, 0.1)))
        lenses.append(replace(lens, x=x))
    return _embed(setting, base, lenses, 0.5)


def _plane(setting: Setting) -> Field:
    """The distance along the line from a steep plane."""
    outcrop = setting.length * setting.between(0.28, 0.72)
    lean = setting.chance(0.7) * setting.between(-1.2, 1.2)
    return lambda x, depth: x - outcrop - lean * depth


def _cover(setting: Setting) -> float:
    return setting.depth * setting.between(0.05, 0.25) * (setting.seismic or setting.chance(0.6))


def with_fault(setting: Setting, base: Field) -> Field:
    """One side is thrown down, or is another rock."""
    plane, side, cover = _plane(setting), setting.sign(), _cover(setting)
    if setting.chance(0.35):
        change = setting.contrast() * (0.7 if setting.seismic else 1)
        return lambda x, depth: (
            base(x, depth) + change * ((side * plane(x, depth) > 0) & (depth > cover))
        )
    throw = setting.depth * setting.between(0.12, 0.4)
    return lambda x, depth: base(x, np.maximum(0, depth - throw * (side * plane(x, depth) > 0)))


def with_dyke(setting: Setting, base: Field) -> Field:
    """A steep sheet: an intrusion or a fracture zone."""
    plane, cover = _plane(setting), _cover(setting)
    half_width = setting.length * setting.scale(0.015, 0.07)
    level = _level_at(base, setting.length / 2, setting.depth / 2) + setting.contrast()
    return _fill(
        base, lambda x, depth: (np.abs(plane(x, depth)) < half_width) & (depth > cover), level
    )


def with_plumes(setting: Setting, base: Field) -> Field:
    """Anomalies without edges: leachate, moisture, or deep weathering."""
    plumes = []
    for _ in range(setting.rng.choice([1, 2, 3], p=[0.6, 0.3, 0.1])):
        middle, height = setting.between(0.05, 0.6), setting.between(0.15, 0.45)
        lens = _lens(setting, middle - height, middle + height, setting.scale(0.12, 0.5))
        strength = setting.contrast() * (0.8 if setting.seismic else 1)
        plumes.append((replace(lens, squareness=2), strength))
    return lambda x, depth: (
        base(x, depth)
        + sum(strength * np.exp(-(lens.radius(x, depth) ** 2)) for lens, strength in plumes)
    )


def with_texture(setting: Setting, base: Field, strength: float, size: float) -> Field:
    """`strength` is in the logarithm of resistivity; velocity varies less. `size` is in depths."""
    height = size * setting.depth
    noise = setting.noise(height * setting.scale(1.5, 6), height)
    strength *= 0.3 if setting.seismic else 1
    return lambda x, depth: base(x, depth) + strength * noise(x, depth)


def random_field(setting: Setting) -> Field:
    return with_texture(setting, setting.host(), setting.scale(0.4, 1.2), setting.scale(0.15, 0.5))


def mixture(setting: Setting) -> Field:
    field = (layers, bedrock, valley)[setting.rng.integers(3)](setting)
    features = (with_body, with_bodies_in_a_row, with_fault, with_dyke, with_plumes)
    for choice in setting.rng.choice(len(features), 1 + setting.chance(0.3), replace=False):
        field = features[choice](setting, field)
    return field


# How to draw each family, and how often for resistivity and for refraction.
FAMILIES: dict[str, tuple[Callable[[Setting], Field], int, int]] = {
    "layers": (layers, 11, 17),
    "bedrock": (bedrock, 9, 15),
    "valley": (valley, 7, 14),
    "fault": (lambda s: with_fault(s, layers(s)), 7, 9),
    "dyke": (lambda s: with_dyke(s, bedrock(s) if s.chance(0.4) else s.host()), 5, 5),
    "body": (lambda s: with_body(s, s.host()), 12, 4),
    "stacked bodies": (lambda s: with_stacked_bodies(s, s.host()), 11, 1),
    "bodies in a row": (lambda s: with_bodies_in_a_row(s, s.host()), 7, 3),
    "plume": (lambda s: with_plumes(s, s.host()), 9, 8),
    "gradient": (lambda s: with_plumes(s, s.host(graded=True)), 4, 8),
    "random field": (random_field, 7, 7),
    "mixture": (mixture, 11, 9),
}
