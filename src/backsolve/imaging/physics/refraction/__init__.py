"""First-arrival times, as shortest paths through a graph that follows the terrain."""

from backsolve.imaging.physics.refraction.forward import Refraction

__all__ = ["Refraction"]
