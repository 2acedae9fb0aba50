import pytest
from pandas.testing import assert_frame_equal

import backsolve
from backsolve import InputError, Request


def test_asking_and_telling_gives_the_table_of_fit(bowl, problem_of, cohort):
    with backsolve.ask_and_tell(problem_of(None), cohort(4)) as fitting:
        while request := fitting.ask():
            fitting.tell(request, bowl(request.parameters, request.inputs))
    assert fitting.done
    assert_frame_equal(fitting.fits.table, backsolve.fit(problem_of(bowl), cohort(4)).table)


def test_a_batch_may_be_told_in_any_order_by_a_later_process(bowl, problem_of, cohort, tmp_path):
    batch, told = [], 0
    for _ in range(40):
        with backsolve.ask_and_tell(problem_of(None), cohort(3), out=tmp_path) as fitting:
            for request in reversed(batch):
                fitting.tell(request, bowl(request.parameters, request.inputs))
            told += len(batch)
            batch = list(iter(fitting.ask, None))
        assert len({request.case for request in batch}) == len(batch)
        if fitting.done:
            break
    assert list(fitting.fits.table.status) == ["met"] * 3
    assert fitting.fits.table.runs.sum() == told


def test_a_slip_in_telling_is_refused_and_costs_no_run(bowl, problem_of, cohort):
    fitting = backsolve.ask_and_tell(problem_of(None), cohort(1), budget=1)
    request = fitting.ask()
    slips = {
        'no output "v"': (request, {"u": 1}),
        "either outputs or failure": (request, None),
        'case "nobody"': (Request("nobody", request.parameters), {"u": 1, "v": 1}),
        'parameter "a": got 9': (Request("k0", {"a": 9, "b": 1}), {"u": 1, "v": 1}),
    }
    for complaint, told in slips.items():
        with pytest.raises(InputError, match=complaint):
            fitting.tell(*told)
    fitting.tell(request, failure="the rig was down")
    assert fitting.fits.table.note.tolist() == ["the rig was down"]


def test_fit_refuses_a_problem_without_a_model(problem_of, cohort):
    with pytest.raises(InputError, match="no model"):
        backsolve.fit(problem_of(None), cohort(1))
