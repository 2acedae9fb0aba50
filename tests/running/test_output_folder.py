import json

import numpy as np
import pytest

from backsolve.errors import InputError, JobError
from backsolve.running.files import json_text, replacing
from backsolve.running.folder import Claim
from backsolve.running.progress import printable


def test_a_folder_is_reopened_only_by_its_own_job(tmp_path):
    Claim(tmp_path, "invert", {"survey": "a"}).close()
    with pytest.raises(InputError, match="another invert, with different survey"):
        Claim(tmp_path, "invert", {"survey": "b"})
    with pytest.raises(InputError, match='another job, "invert"'):
        Claim(tmp_path, "fit", {"survey": "a"})
    with Claim(tmp_path, "invert", {"survey": "a", "recorded only later": "x"}) as claim:
        assert claim.folder == tmp_path


def test_files_that_no_job_wrote_are_not_overwritten(tmp_path):
    (tmp_path / "model.csv").write_text("mine")
    with pytest.raises(InputError, match=r"already holds model\.csv"):
        Claim(tmp_path, "invert", {}, writes=["model.*"])
    assert [path.name for path in tmp_path.iterdir()] == ["model.csv"]
    Claim(tmp_path, "fit", {}, writes=["fits.csv"]).close()


def test_a_failed_write_keeps_the_old_file(tmp_path):
    (path := tmp_path / "fits.csv").write_text("old")
    with pytest.raises(JobError, match="No space left"), replacing(path) as draft:
        draft.write_text("half")
        raise OSError(28, "No space left on device")
    assert [(file.name, file.read_text()) for file in tmp_path.iterdir()] == [("fits.csv", "old")]


def test_json_is_standard_whatever_the_numbers():
    assert json.loads(json_text({"a": np.array([1, np.nan]), "b": np.int64(2)})) == {
        "a": [1, None],
        "b": 2,
    }


def test_users_text_cannot_steer_the_terminal():
    assert printable("Zoë\x1b[2J") == "Zoë\\x1b[2J"
