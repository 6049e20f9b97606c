"""Keeps a server's memory to what it is using."""

import gc
import threading
import time

from lysite.memory import return_unused_pages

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
    return_unused_pages()
