import pytest

import backsolve

REST = "[parameters]\nk = [0, 1]\n[tolerances]\ny = 1\n"
FUNCTION = 'model = "drug.py:simulate"\n'


def test_a_built_in_is_changed_and_a_tables_headers_are_mapped(examples):
    problem, whole = backsolve.load_problem("heart.toml"), backsolve.models.circulation()
    assert len(problem.box) == 4
    assert problem.box.named(problem.box.start) == pytest.approx(whole.box.named(whole.box.start))
    table = backsolve.fit(problem, "heart.csv").table
    assert table.case.tolist() == ["001", "002", "003", "004"]
    assert table.sbp_mmHg_fit.tolist() == pytest.approx([118, 142, 104, 131], abs=2)


def test_a_function_in_toml_fits_as_the_problem_in_python_does(examples):
    in_toml = backsolve.fit("drug.toml", "drug.csv").table
    assert in_toml.equals(backsolve.fit("drug.py:problem", "drug.csv").table)
    assert set(in_toml.status) == {"met"}


def test_a_changed_tolerance_stays_periodic(tmp_path):
    (tmp_path / "p.toml").write_text('model = "electrophysiology"\ntolerances.qrs_axis_deg = 5')
    assert backsolve.load_problem(tmp_path / "p.toml").periods == {"qrs_axis_deg": 360}


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        ("model = ", "not valid TOML"),
        (REST, 'give one of model = "...", [command] and [fmu]; found none'),
        (FUNCTION + REST.replace("[0, 1]", "[2, 1]"), 'parameter "k": the lower bound 2'),
        (FUNCTION + REST.replace("[0, 1]", "{lower = 0}"), '"parameters.k.upper" is missing'),
        (FUNCTION + REST.replace("[0, 1]", "{lowr = 0}"), 'Did you mean "lower"'),
        (FUNCTION + REST.replace("[0, 1]", '["a", 1]'), "\"parameters.k.lower\": got 'a'"),
        (FUNCTION + REST.replace("y = 1", 'y = "lots"'), 'tolerance "y"'),
        (FUNCTION + REST + 'context = ["age"]', 'Put "context" above the first [section]'),
        ('model = "drug.py:nothing"\n' + REST, 'key "model": drug.py: no Problem or function'),
        ('model = "circulation"\nfree = ["stresed_volume"]', 'Did you mean "stressed_volume"'),
        ('model = "rosenbrock"\n' + REST, '"tolerances.y": rosenbrock has no such output'),
        (REST + '[command]\nrun = "./sim > out"', "no shell is used"),
        (REST + '[command]\nrun = ["./absent"]', 'key "command.run": cannot run "./absent"'),
        (REST + '[command]\nrun = ["python3"]\noutput = "../o"', "not inside the run's folder"),
        (REST + '[command]\nrun = ["python3"]\noutputs.y.pattern = "y"', "0 groups"),
        (REST + '[fmu]\nfile = "none.fmu"', 'key "fmu.file": there is no file'),
    ],
)
def test_an_error_names_the_file_and_the_key(examples, text, complaint):
    (examples / "bad.toml").write_text(text)
    with pytest.raises(backsolve.InputError, match=r"^bad\.toml: ") as refusal:
        backsolve.load_problem("bad.toml")
    assert complaint in str(refusal.value)
