"""Built-in models: ordinary Problems, with no special treatment. For research, not for care."""

from collections.abc import Callable
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from backsolve.calibration.problem import Problem


def circulation() -> "Problem":
    """A four-chamber heart in a closed loop, at the heart rate `hr_bpm`."""
    from backsolve.models.closed_loop.problem import whole_heart

    return whole_heart()


BUILT_IN: dict[str, Callable[[], "Problem"]] = {"circulation": circulation}
