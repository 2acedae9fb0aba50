import os
from pathlib import Path

import pytest
from hypothesis import settings

# Tests run side by side; BLAS threads would only fight over the cores.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=30, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def public_data():
    """The folder of other people's data, which is no part of the project."""
    beside = Path(__file__).parents[2] / "shared" / "data"
    folder = Path(os.environ.get("BACKSOLVE_DATA", beside))
    if not folder.is_dir():
        pytest.skip("the public data sets are absent; set BACKSOLVE_DATA to their folder")
    return folder
