"""Lets the C library reuse the memory of short-lived arrays.

glibc gives freed memory back to the system, and the methods would spend up to half their time in getting it again. Once
it has freed one large block, it keeps smaller ones for reuse. Any large array has this effect, and other C libraries
ignore it.
"""

import functools

_LARGE_BLOCK_BYTES = 30_000_000
"""glibc takes no notice of a block above 32 MiB."""


@functools.cache
def keep_freed_memory() -> None:
    """Allocate and free one large block, once. Its pages are never touched, so it costs nothing."""
    bytes(_LARGE_BLOCK_BYTES)
