import pytest

from backsolve import InputError, Parameter, Problem, models
from backsolve.calibration.cases import read_cohort
from backsolve.calibration.run import run_model


@pytest.mark.parametrize("name", models.BUILT_IN)
def test_the_true_parameters_reproduce_each_case(name):
    problem = models.BUILT_IN[name]()
    table = models.synthetic_cases(name, 4, truth=True, rng=1)
    truths = problem.box.scale(table[[f"true_{free}" for free in problem.box.names]])
    assert problem.name == name
    for case, truth in zip(read_cohort(problem, table).cases, truths, strict=True):
        assert case.misfits(run_model(problem, case, truth).outputs).max() < 1e-4


def test_the_seed_decides_the_cases():
    first, again, other = (models.synthetic_cases("circulation", 3, rng=seed) for seed in (1, 1, 2))
    assert first.equals(again)
    assert not first.equals(other)


def test_anatomy_named_as_context_is_generated():
    problem = models.electrophysiology(context=["heart_scale"])
    assert models.synthetic_cases(problem, 3)["heart_scale"].nunique() == 3


def test_other_models_need_their_own_cases():
    problem = Problem(lambda params, case: params, {"x": Parameter(0, 1)}, {"x": 0.1}, name="mine")
    with pytest.raises(InputError, match=r'"mine".*table of cases'):
        models.synthetic_cases(problem)
