"""The search's actions, one file each."""

from backsolve.imaging.search.moves.add_body import ADD_BODY
from backsolve.imaging.search.moves.add_layer import ADD_LAYER
from backsolve.imaging.search.moves.add_plume import ADD_PLUME
from backsolve.imaging.search.moves.bed import BED
from backsolve.imaging.search.moves.drape import DRAPE
from backsolve.imaging.search.moves.fault import FAULT
from backsolve.imaging.search.moves.harden import HARDEN
from backsolve.imaging.search.moves.merge import MERGE
from backsolve.imaging.search.moves.outline_bodies import OUTLINE_BODIES
from backsolve.imaging.search.moves.outline_layers import THREE_LAYERS, TWO_LAYERS
from backsolve.imaging.search.moves.outline_plumes import OUTLINE_PLUMES
from backsolve.imaging.search.moves.outline_stack import OUTLINE_STACK
from backsolve.imaging.search.moves.prune import PRUNE
from backsolve.imaging.search.moves.roughen import ROUGHEN
from backsolve.imaging.search.moves.separate import SEPARATE
from backsolve.imaging.search.moves.shake import SHAKE
from backsolve.imaging.search.moves.sharpen import SHARPEN
from backsolve.imaging.search.moves.smooth import SMOOTH
from backsolve.imaging.search.moves.split import SPLIT_ALONG, SPLIT_DOWN
from backsolve.imaging.search.moves.split_layer import SPLIT_LAYER

MOVES = {
    "smooth": SMOOTH,
    "bed": BED,
    "sharpen": SHARPEN,
    "two layers": TWO_LAYERS,
    "three layers": THREE_LAYERS,
    "outline bodies": OUTLINE_BODIES,
    "outline a stack": OUTLINE_STACK,
    "outline plumes": OUTLINE_PLUMES,
    "add body": ADD_BODY,
    "add plume": ADD_PLUME,
    "add layer": ADD_LAYER,
    "split down": SPLIT_DOWN,
    "split along": SPLIT_ALONG,
    "split layer": SPLIT_LAYER,
    "fault": FAULT,
    "drape": DRAPE,
    "harden": HARDEN,
    "roughen": ROUGHEN,
    "prune": PRUNE,
    "merge rocks": MERGE,
    "separate rocks": SEPARATE,
    "shake": SHAKE,
}
