"""The pool of workers."""

from sonocut.cli import pool
from sonocut.cli.pool import in_parallel


def test_an_item_that_kills_its_process_fails_alone():
    code = ["1", "2", "__import__('os')._exit(1)", "4", "5"]
    assert list(in_parallel(eval, code, 2, lambda _item: "crashed")) == [1, 2, "crashed", 4, 5]


def test_quick_items_that_travel_together_keep_their_order_and_fail_alone(monkeypatch):
    monkeypatch.setattr(pool, "_QUICK_SECONDS", 1000)
    code = [str(number) for number in range(30)]
    code[20] = "__import__('os')._exit(1)"
    assert max(map(len, pool._parcels(code, 1))) > 1
    assert list(in_parallel(eval, code, 1, lambda _item: "crashed")) == [*range(20), "crashed", *range(21, 30)]


def test_slow_items_travel_alone(monkeypatch):
    monkeypatch.setattr(pool, "_QUICK_SECONDS", 0)
    assert list(pool._parcels(range(30), 1)) == [[number] for number in range(30)]


def test_a_worker_keeps_to_one_thread_in_libraries_that_it_loads_later(monkeypatch):
    monkeypatch.setenv("OPENBLAS_NUM_THREADS", "2")
    code = "__import__('scipy.linalg') and __import__('threadpoolctl').threadpool_info()"
    (libraries,) = in_parallel(eval, [code], 1, lambda _item: [])
    assert {library["num_threads"] for library in libraries} == {1}
