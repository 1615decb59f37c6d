"""Keeps numpy's and scipy's linear algebra (BLAS) to one thread for a while.

The methods multiply many small matrices. Threads gain little on those, and on a busy machine each product waits for
a thread that is not running, which makes a frame several times slower. Slicer has no threadpoolctl, so the libraries
are called directly. One that offers no such call, such as Apple's Accelerate, is left as it is.
"""

import contextlib
import ctypes
import functools
import sys
import threading
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

_MODULES_WITH_BLAS = ("numpy._core._multiarray_umath", "scipy.linalg._fblas")
_CALLS = (
    ("scipy_openblas_get_num_threads64_", "scipy_openblas_set_num_threads64_"),
    ("scipy_openblas_get_num_threads", "scipy_openblas_set_num_threads"),
    ("openblas_get_num_threads64_", "openblas_set_num_threads64_"),
    ("openblas_get_num_threads", "openblas_set_num_threads"),
    ("MKL_Get_Max_Threads", "MKL_Set_Num_Threads"),
)


@dataclass(frozen=True)
class Library:
    """One BLAS library's number of threads."""

    get_threads: Callable[[], int]
    set_threads: Callable[[int], object]


def _files_of(module_name: str) -> list[Path]:
    """A compiled module, which leads to the libraries that it links to, and the BLAS that its wheel bundles.

    Windows finds a call only in the library that defines it, hence the second.
    """
    package_name = module_name.partition(".")[0]
    package_folder = Path(str(sys.modules[package_name].__file__)).parent
    bundled = package_folder.with_name(f"{package_name}.libs").glob("*openblas*")
    return [Path(str(sys.modules[module_name].__file__)), *bundled]


@functools.cache
def _library_of(module_name: str) -> Library | None:
    for path in _files_of(module_name):
        try:
            handle = ctypes.CDLL(str(path))
        except OSError:
            continue
        for getter, setter in _CALLS:
            if hasattr(handle, getter) and hasattr(handle, setter):
                return Library(getattr(handle, getter), getattr(handle, setter))
    return None


def libraries() -> list[Library]:
    """The BLAS libraries that are loaded and can be controlled."""
    found = [_library_of(name) for name in _MODULES_WITH_BLAS if name in sys.modules]
    return [library for library in found if library is not None]


class _Limit:
    """Counts the callers, so that the last one to finish restores what the first one found."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._callers = 0
        self._changed: list[tuple[Library, int]] = []

    def enter(self) -> None:
        with self._lock:
            self._callers += 1
            for library in libraries():
                threads = library.get_threads()
                if threads > 1:
                    self._changed.append((library, threads))
                    library.set_threads(1)

    def leave(self) -> None:
        with self._lock:
            self._callers -= 1
            while self._changed and not self._callers:
                library, threads = self._changed.pop()
                library.set_threads(threads)


_LIMIT = _Limit()


@contextlib.contextmanager
def one_thread() -> Iterator[None]:
    """Within this block BLAS uses one thread. Blocks may nest, and may overlap on several threads."""
    _LIMIT.enter()
    try:
        yield
    finally:
        _LIMIT.leave()
