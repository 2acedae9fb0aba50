"""Both forward models against exact answers, on the grid and precision that inversions end on."""

import numpy as np

import backsolve
from backsolve import Earth, Layer
from backsolve.imaging.physics import physics_of
from backsolve.imaging.synthetic.layouts import ARRAYS
from backsolve.imaging.synthetic.plan import plan_survey
from backsolve.imaging.synthetic.readings import blank_survey
from benchmarks import DATA
from benchmarks.imaging import exact, peer
from benchmarks.pages import publish, table


def on_default_grid(survey):
    physics_type = physics_of(survey)
    return physics_type(survey, physics_type.choose_grid(survey))


def level_line(array):
    layout = {"stations": 48, "spacing": 1, "channels": None, "shots": None}
    return on_default_grid(plan_survey(Earth([Layer(1)]), array=array, **layout))


def by_depth(physics, values):
    return physics.predict(np.tile(np.log(values), physics.grid.shape[0]))


def worst_of(pairs):
    """The largest root-mean-square error, and the largest of any reading."""
    return "{:.3f} / {:.2f}".format(*np.max([exact.errors(*pair) for pair in pairs], axis=0))


def layered(physics, top, bottoms, layers, formula):
    grid = physics.grid
    for bottom in bottoms:
        for depth in grid.depth_edges[layers]:
            found = by_depth(physics, np.where(grid.depth < depth, top, bottom))
            yield found, formula(physics.survey, top, bottom, depth)


def contacts(physics):
    grid = physics.grid
    for other in (10, 1000):
        for place in (23, 23.5):
            model = np.repeat(np.log(np.where(grid.x < place, 100, other)), grid.shape[1])
            yield physics.predict(model), exact.vertical_contact(physics.survey, 100, other, place)


def rough(physics, model):
    """How far reciprocal readings differ, and the Jacobian from central differences."""
    survey, grid = physics.survey, physics.grid
    model = model + np.random.default_rng(0).normal(0, 0.2, grid.size)
    exchanged = np.roll(survey.layout, survey.layout.shape[1] // 2, axis=1)
    other = type(physics)(blank_survey(survey.kind, survey.stations, exchanged), grid)
    step = np.random.default_rng(1).normal(0, 1e-6, grid.size)
    change = (physics.response(model + step) - physics.response(model - step)) / 2
    mismatch = np.linalg.norm(physics.linearise(model)[1] @ step - change) / np.linalg.norm(change)
    reciprocity = exact.errors(other.predict(model), physics.predict(model))[1]
    return f"{reciprocity:.1g}", f"{100 * mismatch:.1g}"


def resistivity():
    for array in ARRAYS:
        physics = level_line(array)
        layers = [layered(physics, 100, [b], [2, 4, 7, 12], exact.two_layers) for b in (10, 1000)]
        checks = rough(physics, np.zeros(physics.grid.size))
        yield array, *map(worst_of, [*layers, contacts(physics)]), *checks


def refraction():
    physics = level_line("refraction")
    depth = physics.grid.depth
    gradients = [
        (by_depth(physics, 500 + rise * depth), exact.gradient_times(physics.survey, 500, rise))
        for rise in (10, 25, 50, 80)
    ]
    layers = [
        layered(physics, 500, [800, 1500, 2500, 5000], boundaries, exact.two_layer_times)
        for boundaries in ([8, 11, 15], [3, 5])
    ]
    checks = rough(physics, np.tile(np.log(500 + 50 * depth), physics.grid.shape[0]))
    return [(*map(worst_of, [gradients, *layers]), *checks)]


def topography():
    survey = backsolve.read_survey(DATA / "surveys/unified/slagdump.ohm")
    physics = on_default_grid(survey)
    found = physics.predict(np.zeros(physics.grid.size))
    rms, worst = exact.errors(found, peer.uniform_resistances(survey))
    return f"The difference is {rms:.2f}% rms, and {worst:.2f}% at worst."


def main():
    checks = ["Reciprocity", "Jacobian"]
    header = ["Array", "100 over 10", "100 over 1,000", "Vertical contact", *checks]
    publish("accuracy-resistivity", table(header, resistivity()))
    header = ["Gradient", "Two layers", "Thin top layer", *checks]
    publish("accuracy-refraction", table(header, refraction()))
    publish("accuracy-topography", topography())


if __name__ == "__main__":
    main()
