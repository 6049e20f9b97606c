"""Settings of the C allocator, for processes that are lysite's own. The library leaves its host's alone."""

import ctypes
import platform

_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD, _M_ARENA_MAX = -1, -3, -8  # from glibc's malloc.h


def reuse_freed_memory() -> None:
    """Keep a batch's buffers for the next one: faulting fresh pages in costs more than the copies do."""
    if glibc := _glibc():
        glibc.mallopt(_M_MMAP_THRESHOLD, 32 << 20)
        glibc.mallopt(_M_TRIM_THRESHOLD, 128 << 20)
        glibc.mallopt(_M_ARENA_MAX, 1)  # one for all threads bounds what is kept


def return_unused_pages() -> None:
    """By itself, glibc returns only the top of its heap, so one small block can hold all that a rush used."""
    if glibc := _glibc():
        glibc.malloc_trim(0)


def _glibc() -> ctypes.CDLL | None:
    return ctypes.CDLL(None) if platform.libc_ver()[0] == "glibc" else None
