"""Take out the feature that the readings would miss least."""

from dataclasses import replace

import numpy as np

from backsolve.imaging.search.candidate import Candidate
from backsolve.imaging.search.moves.base import Move, sketch_of
from backsolve.imaging.search.posterior import Posterior
from backsolve.imaging.search.site import Site
from backsolve.imaging.search.sketch import Sketch


def prune(site: Site, parent: Candidate, rng: np.random.Generator) -> Sketch:
    sketch = sketch_of(parent)
    posterior = Posterior.solved(site, sketch)
    design = posterior.design
    ends = np.cumsum([len(part.values) for part in sketch.parts])

    def loss(smaller: Sketch) -> float:
        """The misfit that is left once the remaining parts have made up what they can."""
        change = smaller.draw(site.canvas, smaller.values[None])[0] - posterior.model
        missing = posterior.jacobian @ change.astype(posterior.jacobian.dtype)
        missing = missing / np.sqrt(posterior.noise)
        stays = np.repeat(
            [part in smaller.parts for part in sketch.parts], np.diff(ends, prepend=0)
        )
        rest = design[:, stays]
        pull = missing @ rest
        return missing @ missing - pull @ np.linalg.solve(rest.T @ rest + np.eye(len(pull)), pull)

    return min(_without_one(sketch), key=loss)


def _without_one(sketch: Sketch) -> list[Sketch]:
    units = [sketch.with_units([u for u in sketch.units if u is not x]) for x in sketch.units]
    washes = [
        replace(sketch, washes=tuple(w for w in sketch.washes if w is not x)) for x in sketch.washes
    ]
    return units + washes


PRUNE = Move(
    prune, lambda earth: isinstance(earth, Sketch) and len(earth.units + earth.washes) > 1, solves=1
)
