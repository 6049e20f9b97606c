"""Settings of the C allocator, for processes that are lysite's own. The library leaves its host's alone."""

import ctypes
import platform

_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD, _M_ARENA_MAX = -1, -3, -8  # from glibc's malloc.h


def reuse_freed_memory() -> None:
    """Keep a batch's buffers for the next one: faulting fresh pages in costs more than the copies do."""
    if platform.libc_ver()[0] == "glibc":
        for option, value in (
            (_M_MMAP_THRESHOLD, 32 << 20),
            (_M_TRIM_THRESHOLD, 128 << 20),
            (_M_ARENA_MAX, 1),  # one for all threads bounds what is kept
        ):
            ctypes.CDLL(None).mallopt(option, value)
