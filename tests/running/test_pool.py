import os

import pytest

from backsolve.running.pool import Placement


def test_workers_keep_order_pass_errors_on_and_use_one_thread(monkeypatch):
    monkeypatch.delenv("OPENBLAS_NUM_THREADS", raising=False)

    def work(x):
        return 1 / x, os.getpid(), os.environ["OPENBLAS_NUM_THREADS"]

    with Placement(workers=2).open(work) as pool:
        values, pids, threads = zip(*pool.map([1, 2, 4, 5]), strict=True)
        with pytest.raises(ZeroDivisionError):
            pool.submit(0).result()
    assert values == (1, 0.5, 0.25, 0.2)
    assert os.getpid() not in pids
    assert set(threads) == {"1"}


def test_one_worker_without_a_timeout_is_this_process():
    with Placement().open(os.getpid) as pool:
        assert pool.submit().result() == os.getpid()
