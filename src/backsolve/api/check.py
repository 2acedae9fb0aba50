"""Check a model's wiring."""

from collections.abc import Sequence
from time import perf_counter

from backsolve.api.problems import ProblemSource, cases_to_run, load_problem
from backsolve.arrays import Floats
from backsolve.calibration.case import Case
from backsolve.calibration.cases import CaseSource
from backsolve.calibration.jobs.check import Checkup, Examiner
from backsolve.calibration.jobs.driver import open_runner, outcome
from backsolve.calibration.run import Run
from backsolve.running.pool import Placement
from backsolve.running.progress import Progress

CASES_TO_TRY = 2


def check(
    problem: ProblemSource,
    cases: CaseSource | None = None,
    *,
    workers: int = 1,
    timeout: float | None = None,
    id: str | None = None,
) -> Checkup:
    """Run the model, move each parameter, and report what looks miswired. Print the result.

    It uses the case with the most targets, and the next best if that one gives nothing.
    """
    placement = Placement(workers=workers, timeout=timeout)
    problem = load_problem(problem, id=id)
    examples = sorted(cases_to_run(problem, cases, 0), key=lambda case: -len(case.targets))
    with open_runner(problem, placement, None) as pool, Progress("Checking", None) as progress:

        def run_all(case: Case, points: Sequence[Floats]) -> list[Run]:
            sent = perf_counter()
            futures = [pool.submit(case, point) for point in points]
            runs = [outcome(f, point, sent) for f, point in zip(futures, points, strict=True)]
            progress.update(progress.done + len(runs))
            return runs

        for case in examples[:CASES_TO_TRY]:
            checkup = Examiner(problem, case, run_all).examine()
            if checkup.is_usable:
                break
    return checkup
