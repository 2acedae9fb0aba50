"""Every published figure, beside its peers. Run from the root: ``python -m benchmarks``."""

import os
from pathlib import Path

# One thread for everyone. pyGIMLi also builds a zero Jacobian on two cores without its setting.
for variable in ("OPENBLAS_NUM_THREADS", "OMP_NUM_THREADS", "BERT_NUM_THREADS"):
    os.environ[variable] = "1"

DATA = Path(os.environ.get("BACKSOLVE_DATA", Path(__file__).parents[2] / "shared" / "data"))
