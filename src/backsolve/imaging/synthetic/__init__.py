"""Readings over earths that are known: described by the user, or drawn at random."""

from backsolve.imaging.synthetic.earth import Body, Earth, Layer
from backsolve.imaging.synthetic.random_surveys import RandomEarth, judged_points, random_survey

__all__ = ["Body", "Earth", "Layer", "RandomEarth", "judged_points", "random_survey"]
