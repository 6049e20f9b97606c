"""Bounded queues of batches, in which a small one never waits behind bulk work."""

import operator
import os
import sys
import threading
from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager, contextmanager

from lysite.concurrency import Result, current_cancellation, submit
from lysite.errors import OverloadedError
from lysite_services.runtime import metrics
from lysite_services.runtime.settings import Settings

SMALL_SITES = 256
_BULK_NICENESS = 10


class Lane:
    """Lets `slots` batches work at once, in order of arrival, while at most `max_queued` wait."""

    def __init__(self, stage: str, name: str, slots: int, max_queued: int) -> None:
        self._stage = stage
        self._free = slots
        self._max_queued = max_queued
        self._waiting: deque[threading.Event] = deque()
        self._lock = threading.Lock()
        self._queued = metrics.BATCHES_QUEUED.labels(stage, name)
        self._running = metrics.BATCHES_RUNNING.labels(stage, name)
        self._refused = metrics.BATCHES_REFUSED.labels(stage, name)

    @contextmanager
    def turn(self) -> Iterator[None]:
        cancellation = current_cancellation()
        called = self._join()
        try:
            if called:
                with self._queued.track_inprogress(), cancellation.interrupting(called.set):
                    while not called.wait(cancellation.remaining()):
                        cancellation.check()
            cancellation.check()
            with self._running.track_inprogress():
                yield
        finally:
            self._leave(called)

    def _join(self) -> threading.Event | None:
        """The event to wait for, unless a slot was free."""
        with self._lock:
            if self._free:
                self._free -= 1
                return None
            if len(self._waiting) >= self._max_queued:
                self._refused.inc()
                raise OverloadedError(
                    f"The {self._stage} stage has too much work waiting; try again shortly."
                )
            self._waiting.append(threading.Event())
            return self._waiting[-1]

    def _leave(self, called: threading.Event | None) -> None:
        with self._lock:
            if called and called in self._waiting:  # it gave up before its turn
                self._waiting.remove(called)
            elif self._waiting:
                self._waiting.popleft().set()
            else:
                self._free += 1


class Lanes:
    """Small batches take little time or memory, so many may run at once, beside the bulk ones."""

    def __init__(self, stage: str, settings: Settings, bulk_slots: int, prefix: str = "") -> None:
        self._small = Lane(stage, f"{prefix}small", settings.max_in_flight, settings.max_queued_batches)
        self._bulk = Lane(stage, f"{prefix}bulk", bulk_slots, settings.max_queued_batches)

    def turn(self, sites: int) -> AbstractContextManager[None]:
        return (self._small if sites <= SMALL_SITES else self._bulk).turn()


class ComputingLanes(Lanes):
    """For a stage that only computes. Its bulk batches give way on the cores, to other processes too."""

    def __init__(self, stage: str, settings: Settings) -> None:
        super().__init__(stage, settings, settings.threads)
        # Threads of their own, since none may take back its priority.
        self._modest = ThreadPoolExecutor(settings.threads, "lysite-bulk", _lower_priority)

    def run(self, sites: int, work: Callable[[], Result]) -> Result:
        with self.turn(sites):
            return work() if sites <= SMALL_SITES else submit(self._modest, operator.call, work).result()


def _lower_priority() -> None:
    if sys.platform == "linux":  # elsewhere it would be the whole process's
        os.nice(_BULK_NICENESS)
