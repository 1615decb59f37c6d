"""BLAS keeps to one thread while a method runs, and gets its threads back."""

import threading

import pytest
import scipy.linalg  # noqa: F401  loads scipy's own BLAS

from sonocut import CancelledError, blas, phantoms, segment_nodule
from sonocut.methods.learned import network

threadpoolctl = pytest.importorskip("threadpoolctl", reason="it is the independent witness of the thread counts")


def threads():
    return {pool["num_threads"] for pool in threadpoolctl.threadpool_info() if pool["user_api"] == "blas"}


@pytest.fixture(autouse=True)
def three_threads():
    with threadpoolctl.threadpool_limits(3, "blas"):
        yield


def test_the_network_runs_on_one_thread_and_the_count_is_restored(monkeypatch):
    seen = []
    outline = network.outline

    def watched(*arguments):
        seen.append(threads())
        return outline(*arguments)

    monkeypatch.setattr(network, "outline", watched)
    scan = phantoms.nodule()
    segment_nodule(scan.image, scan.box)
    segment_nodule(scan.image, mask=scan.mask)
    assert len(seen) >= 2
    assert all(counts == {1} for counts in seen)
    assert threads() == {3}


def test_the_count_is_restored_after_an_error():
    with pytest.raises(CancelledError), blas.one_thread():
        raise CancelledError
    assert threads() == {3}


def test_the_last_of_two_overlapping_callers_restores_the_count():
    has_entered, may_leave = threading.Event(), threading.Event()

    def other_caller():
        with blas.one_thread():
            has_entered.set()
            may_leave.wait()

    other = threading.Thread(target=other_caller)
    with blas.one_thread():
        other.start()
        has_entered.wait()
    while_other_runs = threads()
    may_leave.set()
    other.join()
    assert while_other_runs == {1}
    assert threads() == {3}
