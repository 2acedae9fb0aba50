import backsolve
from backsolve.reporting.fits import tables


def test_failures_that_differ_only_in_their_folder_share_a_row():
    def model(params, case):
        error = RuntimeError("no steady state")
        error.add_note(f"its files are in runs/{params['a']}")
        raise error

    problem = backsolve.Problem(model, {"a": backsolve.Parameter(0, 1)}, {"u": 0.1})
    fits = backsolve.fit(problem, [{"u": 1}], budget=3)
    assert len({run.failure for run in fits.cases[0].failures}) == 3
    (row,) = tables.failures(fits).rows
    assert "no steady state" in row[0]
    assert row[1] == "3"
