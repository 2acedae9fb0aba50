import os
from concurrent.futures import ThreadPoolExecutor

import cloudpickle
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


def test_a_function_travels_to_a_worker_once_and_a_timeout_may_be_years(monkeypatch):
    data, sent, dumps = bytes(1_000_000), [], cloudpickle.dumps

    def measuring(thing):
        sent.append(len(message := dumps(thing)))
        return message

    monkeypatch.setattr(cloudpickle, "dumps", measuring)
    with Placement(timeout=1e9).open(lambda x: len(data) + x) as pool:
        assert list(pool.map([1, 2, 3])) == [1_000_001, 1_000_002, 1_000_003]
    assert max(sent[-2:]) < 1000


def test_foreign_code_is_kept_out_of_the_users_threads():
    with (
        ThreadPoolExecutor(1) as threads,
        Placement(executor=threads).open(os.getpid, isolate=True) as pool,
    ):
        assert pool.submit().result() != os.getpid()


def test_one_worker_without_a_timeout_is_this_process():
    with Placement().open(os.getpid) as pool:
        assert pool.submit().result() == os.getpid()
