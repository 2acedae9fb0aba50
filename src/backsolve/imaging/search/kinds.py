"""What sort of earth a candidate is, as far as the search's choices depend on it."""

from backsolve.imaging.search.candidate import Earth
from backsolve.imaging.search.mosaic import Mosaic
from backsolve.imaging.search.parts.base import Part
from backsolve.imaging.search.parts.body import Body
from backsolve.imaging.search.parts.interface import Interface
from backsolve.imaging.search.parts.plume import Plume
from backsolve.imaging.search.parts.texture import Texture

PICTURES = ("plain", "bedded", "sharp", "smooth")
KINDS = (*PICTURES, "layers", "bodies", "plumes", "mixed", "textured")
_PARTS: dict[str, type[Part]] = {
    "layers": Interface,
    "bodies": Body,
    "plumes": Plume,
    "smooth": Texture,
}


def family_of(earth: Earth) -> frozenset[str]:
    """The kinds that it is made of."""
    if isinstance(earth, Mosaic):
        return frozenset(["sharp" if earth.sharp else "plain" if earth.bedding == 1 else "bedded"])
    return frozenset(name for name, part in _PARTS.items() if earth.holds(part)) or frozenset(
        ["layers"]
    )


def kind_of(earth: Earth) -> str:
    family = family_of(earth)
    if len(family) == 1:
        return next(iter(family))
    return "textured" if "smooth" in family else "mixed"
