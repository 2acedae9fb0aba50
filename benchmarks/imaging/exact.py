"""Readings that are known in closed form, under level ground."""

import numpy as np

from backsolve.imaging.geometry import REMOTE, offsets


def resistances(survey, potential):
    """From `potential(source x, receiver x)` of a unit current. Remotes are infinitely far."""
    layout, total = survey.layout, 0.0
    x = np.where(layout == REMOTE, np.nan, survey.stations[layout, 0])
    for source, receiver, sign in ((0, 2, 1), (0, 3, -1), (1, 2, -1), (1, 3, 1)):
        total = total + sign * np.nan_to_num(potential(x[:, source], x[:, receiver]))
    return total


def two_layers(survey, top, bottom, thickness):
    """By the images of the source in the boundary and the surface."""
    reflection, order = (bottom - top) / (bottom + top), np.arange(1, 800)

    def potential(source, receiver):
        distance = np.abs(source - receiver)
        images = 1 / np.hypot(distance[:, None], 2 * order * thickness) @ reflection**order
        return top / (2 * np.pi) * (1 / distance + 2 * images)

    return resistances(survey, potential)


def vertical_contact(survey, left, right, place):
    def potential(source, receiver):
        own, other = np.where(source < place, [[left], [right]], [[right], [left]])
        reflection, distance = (other - own) / (other + own), np.abs(source - receiver)
        beside = (source < place) == (receiver < place)
        to_image = np.where(beside, np.abs(2 * place - source - receiver), distance)
        return own / (2 * np.pi) * (1 / distance + reflection / to_image)

    return resistances(survey, potential)


def gradient_times(survey, speed, gradient):
    distance = offsets(survey.stations, survey.layout)
    return 2 / gradient * np.arcsinh(gradient * distance / (2 * speed))


def two_layer_times(survey, top, bottom, thickness):
    distance = offsets(survey.stations, survey.layout)
    intercept = 2 * thickness * np.sqrt(top**-2.0 - bottom**-2.0)
    return np.minimum(distance / top, distance / bottom + intercept)


def errors(found, exact):
    """Root mean square and worst, in per cent."""
    shares = 100 * np.abs(found / exact - 1)
    return float(np.sqrt(np.mean(shares**2))), float(shares.max())
