"""2.5D direct-current resistivity."""

from backsolve.imaging.physics.resistivity.forward import Resistivity

__all__ = ["Resistivity"]
