"""Built-in models: ordinary Problems, with no special treatment. For research, not for care."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import TYPE_CHECKING

from backsolve.errors import InputError

if TYPE_CHECKING:
    import pandas as pd

    from backsolve.arrays import Seed
    from backsolve.calibration.problem import Problem

__all__ = ["BUILT_IN", "circulation", "electrophysiology", "rosenbrock", "synthetic_cases"]


def circulation(setup: str | None = None) -> "Problem":
    """A four-chamber heart in a closed loop, at the heart rate `hr_bpm`.

    setup: ``"2p"``, ``"3p"``, ``"5p"`` or ``"6p"`` for the published experiments. Without one,
    nine parameters from both sides of the heart are free.
    """
    from backsolve.models.closed_loop.problem import whole_heart
    from backsolve.models.closed_loop.published import published_setup

    return whole_heart() if setup is None else published_setup(setup)


def electrophysiology(*, context: Sequence[str] = ()) -> "Problem":
    """Three conduction speeds, from `qrs_duration_ms` and `qrs_axis_deg`.

    A case may give `heart_scale`, `heart_tilt_deg` and `heart_rotation_deg`. Name as `context`
    those that every case gives, and the agent learns their effect.
    """
    from backsolve.models.conduction.problem import conduction_speeds

    return conduction_speeds(context)


def rosenbrock() -> "Problem":
    """Bring `along` = (alpha - x1)² and `across` = (x2 - x1²)² to 0. Each case has its `alpha`."""
    from backsolve.models.valley import moving_valley

    return moving_valley()


BUILT_IN: dict[str, Callable[[], "Problem"]] = {
    "circulation": circulation,
    **{f"circulation-{setup}": partial(circulation, setup) for setup in ("2p", "3p", "5p", "6p")},
    "electrophysiology": electrophysiology,
    "rosenbrock": rosenbrock,
}


def synthetic_cases(
    problem: "Problem | str", count: int = 40, *, truth: bool = False, rng: "Seed" = 0
) -> "pd.DataFrame":
    """Cases that a built-in model, or the one of that name, reproduces exactly.

    truth: add the answer, as a column ``true_<parameter>`` for each free parameter.
    """
    from backsolve.models.synthetic import draw_cases

    name = problem if isinstance(problem, str) else problem.name
    if name not in BUILT_IN:
        raise InputError(
            f'"{name}": cases can be generated only for {", ".join(BUILT_IN)}. '
            "Give a table of cases."
        )
    return draw_cases(BUILT_IN[name]() if isinstance(problem, str) else problem, count, truth, rng)
