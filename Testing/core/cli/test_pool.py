"""The pool of workers."""

from sonocut.cli.pool import in_parallel


def test_an_item_that_kills_its_process_fails_alone():
    code = ["1", "2", "__import__('os')._exit(1)", "4", "5"]
    assert list(in_parallel(eval, code, 2, lambda _item: "crashed")) == [1, 2, "crashed", 4, 5]


def test_a_worker_keeps_to_one_thread_in_libraries_that_it_loads_later(monkeypatch):
    monkeypatch.setenv("OPENBLAS_NUM_THREADS", "2")
    code = "__import__('scipy.linalg') and __import__('threadpoolctl').threadpool_info()"
    (libraries,) = in_parallel(eval, [code], 1, lambda _item: [])
    assert {library["num_threads"] for library in libraries} == {1}
