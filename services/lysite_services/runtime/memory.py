"""Keeps a server's memory to what it is using."""

import ctypes
import gc
import platform
import threading
import time

_SECONDS_BETWEEN_SWEEPS = 30


def keep_releasing_memory() -> None:
    """Call it once the process is warm."""
    gc.freeze()  # modules and models stay for good, so collections need not pause requests to visit them

    def sweep() -> None:
        while True:
            time.sleep(_SECONDS_BETWEEN_SWEEPS)
            release_memory()

    threading.Thread(target=sweep, name="lysite-memory", daemon=True).start()


def release_memory() -> None:
    # A failed call leaves its batch in a cycle of references. Python collects by the number of objects, not
    # their size, so after an outage hundreds of batches could stay for hours.
    gc.collect()
    # By itself, glibc returns only the top of its heap, so one small block can hold all that a rush used.
    if platform.libc_ver()[0] == "glibc":
        ctypes.CDLL(None).malloc_trim(0)
