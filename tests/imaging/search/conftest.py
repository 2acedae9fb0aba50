import pytest

from backsolve import Body, Earth, Layer, simulate
from backsolve.imaging.local.solver import invert_locally
from backsolve.imaging.search.site import Site


@pytest.fixture(scope="session")
def block():
    """A short line over one conductive block."""
    earth = Earth([Layer(100)], bodies=[Body(20, [(14, -1.5), (30, -1.5), (30, -5), (14, -5)])])
    return simulate(earth, stations=24, noise="2%"), earth


@pytest.fixture(scope="session")
def site(block):
    return Site.of(invert_locally(block[0]))
