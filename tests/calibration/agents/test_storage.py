import json
from dataclasses import replace
from io import BytesIO
from pathlib import Path
from zipfile import ZIP_BZIP2, ZIP_DEFLATED, ZipFile

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pandas.testing import assert_frame_equal

import backsolve
from backsolve import InputError, Parameter, Problem, Tolerance, limits
from backsolve.calibration.agents.registry import METHODS, agent_class
from backsolve.calibration.agents.storage import to_bytes
from backsolve.errors import JobError

FIXTURES = Path(__file__).parent / "saved"


def drug(params, case):
    peak = params["share"] * case["dose"] / params["volume"]
    return {"peak": peak, "auc": peak / params["rate"]}


PARAMETERS = {
    "rate": Parameter(0.2, 5, log=True, prior=(1, 2)),
    "volume": Parameter(10, 150),
    "share": Parameter(0, 1, fixed=0.9),
}
DRUG = Problem(drug, PARAMETERS, {"peak": 0.03, "auc": "5%"}, context=["dose"])
CASES = [
    {"dose": 100, "peak": 1.5, "auc": 2.0},
    {"dose": 80, "peak": 0.9, "auc": 0.5},
    {"dose": 120, "peak": 2.0, "auc": 4.0},
]


@pytest.fixture(scope="module", params=METHODS)
def agent(request):
    return backsolve.train(DRUG, CASES, runs=60, method=request.param)


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    return tmp_path_factory.mktemp("agents") / "drug.agent"


def rewrite(agent, path, edit, compression=ZIP_DEFLATED):
    """Save the agent after `edit(document, members)` has changed its file."""
    with ZipFile(BytesIO(to_bytes(agent))) as archive:
        members = {name: archive.read(name) for name in archive.namelist()}
    document = json.loads(members["agent.json"])
    edit(document, members)
    with ZipFile(path, "w", compression) as archive:
        for name, content in (members | {"agent.json": json.dumps(document)}).items():
            archive.writestr(name, content)


def test_a_loaded_agent_fits_exactly_as_the_saved_one(agent, path):
    agent.save(path)
    loaded = backsolve.load_agent(path)
    assert to_bytes(loaded) == path.read_bytes()
    assert_frame_equal(*(backsolve.fit(DRUG, CASES, agent=a).table for a in (agent, loaded)))


@pytest.mark.parametrize("method", METHODS)
def test_an_agent_that_knows_nothing_can_be_saved(method, path):
    agent_class(method)(DRUG).save(path)
    assert backsolve.load_agent(path).method == method


def test_fitting_leaves_the_given_agent_as_it_was(agent):
    before = to_bytes(agent)
    assert backsolve.fit(DRUG, CASES, agent=agent).agent is not agent
    assert to_bytes(agent) == before


@pytest.mark.parametrize("file", sorted(FIXTURES.glob("*.agent")), ids=lambda file: file.stem)
def test_files_of_every_release_still_open_and_fit(file):
    """How well it fits is another test's business: that changes as the agents improve."""
    agent = backsolve.load_agent(file)
    assert agent.method == file.stem.partition("-")[0]
    assert to_bytes(agent) != to_bytes(type(agent)(DRUG))
    table = backsolve.fit(DRUG, CASES, agent=agent, budget=3).table
    for case, row in zip(CASES, table.to_dict("records"), strict=True):
        assert row["peak_fit"] == pytest.approx(drug(row | {"share": 0.9}, case)["peak"])


@pytest.mark.parametrize(
    ("change", "named"),
    [
        ({"volume": Parameter(10, 200)}, '"volume" is from 10 to 150 .* but from 10 to 200'),
        ({"rate": Parameter(0.2, 5)}, '"rate" is .* log scale in the agent but .* linear'),
        ({"share": Parameter(0, 1, fixed=0.8)}, "fixed at 0.9 in the agent but fixed at 0.8"),
        ({"share": Parameter(0, 1)}, "fixed at 0.9 in the agent but from 0 to 1"),
        ({"lag": Parameter(0, 1)}, 'only the problem has the parameter "lag"'),
        ({f"k{n}": Parameter(0, 1) for n in range(9)}, '"k3", "k4" and 4 more'),
    ],
)
def test_other_parameters_are_refused_with_the_difference(agent, change, named):
    with pytest.raises(InputError, match=named):
        backsolve.fit(replace(DRUG, parameters=PARAMETERS | change), CASES, agent=agent)


@pytest.mark.parametrize(
    ("change", "named"),
    [
        ({"tolerances": {"peak": 0.03}}, 'only the agent has the output "auc"'),
        ({"tolerances": {"peak": Tolerance(1, period=9), "auc": 1}}, "not periodic .* period 9"),
        ({"context": []}, 'only the agent has the context column "dose"'),
        ({"parameters": dict(reversed(PARAMETERS.items()))}, "order.* rate, volume, share"),
    ],
)
def test_a_loaded_agent_refuses_another_problem_too(agent, path, change, named):
    agent.save(path)
    with pytest.raises(InputError, match=named):
        backsolve.fit(replace(DRUG, **change), CASES, agent=backsolve.load_agent(path))


def test_new_tolerances_and_starts_are_taken_up(agent):
    changed = replace(
        DRUG,
        parameters=PARAMETERS | {"volume": Parameter(10, 150, start=20)},
        tolerances={"peak": 0.2, "auc": "20%"},
    )
    fits = backsolve.fit(changed, CASES, agent=agent)
    assert (fits.table.status == "met").all()
    assert fits.agent.outline["parameters"]["volume"]["start"] == 20


@given(place=st.floats(0, 1, exclude_max=True), flip=st.integers(1, 255))
def test_a_changed_byte_is_refused_or_harmless(agent, path, place, flip):
    content = bytearray(to_bytes(agent))
    content[int(place * len(content))] ^= flip
    path.write_bytes(content)
    try:
        assert to_bytes(backsolve.load_agent(path)) == to_bytes(agent)
    except InputError as error:
        assert path.name in str(error)


@given(share=st.floats(0, 0.99))
def test_a_file_cut_short_is_refused(agent, path, share):
    content = to_bytes(agent)
    path.write_bytes(content[: int(share * len(content))])
    with pytest.raises(InputError, match="damaged, or not an agent file"):
        backsolve.load_agent(path)


@pytest.mark.parametrize("change", [{"version": 2}, {"state_version": 99}, {"method": "oracle"}])
def test_a_file_from_a_later_release_says_to_upgrade(agent, path, change):
    rewrite(agent, path, lambda document, _: document.update(change))
    with pytest.raises(InputError, match="Upgrade Backsolve"):
        backsolve.load_agent(path)


class Talkative:
    def __reduce__(self):
        return print, ("code ran",)


@pytest.mark.parametrize("array", [np.array([Talkative()]), np.zeros((3, 1, 7))])
def test_pickles_and_arrays_of_the_wrong_shape_are_refused(agent, path, array, capsys):
    content = BytesIO()
    np.save(content, array, allow_pickle=True)
    rewrite(agent, path, lambda _, members: members.update({"0.npy": content.getvalue()}))
    with pytest.raises(InputError, match="damaged"):
        backsolve.load_agent(path)
    assert "code ran" not in capsys.readouterr().out


def test_a_file_that_unpacks_to_too_much_is_refused_unread(agent, path, monkeypatch):
    rewrite(agent, path, lambda _, members: members.update({"0.npy": bytes(2_000_000)}))
    monkeypatch.setattr(limits, "AGENT_BYTES", replace(limits.AGENT_BYTES, most=1_000_000))
    with pytest.raises(InputError, match="the limit is 1,000,000"):
        backsolve.load_agent(path)


def test_compression_that_cannot_be_bounded_is_refused(agent, path):
    rewrite(agent, path, lambda *_: None, ZIP_BZIP2)
    with pytest.raises(InputError, match="another method than deflate"):
        backsolve.load_agent(path)


def test_a_missing_file_is_named(tmp_path):
    with pytest.raises(InputError, match=r"absent\.agent: cannot be read \(No such file"):
        backsolve.load_agent(tmp_path / "absent.agent")


def test_a_save_that_fails_keeps_the_earlier_file(agent, tmp_path, monkeypatch):
    def full_disk(_):
        raise OSError(28, "No space left on device")

    path = tmp_path / "drug.agent"
    path.write_bytes(b"earlier")
    monkeypatch.setattr("os.fsync", full_disk)
    with pytest.raises(JobError, match="No space left"):
        agent.save(path)
    assert [file.read_bytes() for file in tmp_path.iterdir()] == [b"earlier"]


def test_a_save_makes_its_folder(agent, tmp_path):
    agent.save(tmp_path / "new" / "drug.agent")
    assert to_bytes(backsolve.load_agent(tmp_path / "new" / "drug.agent")) == to_bytes(agent)
