"""Cancellation and deadlines that follow work across threads, and a bounded parallel map."""

import os
import threading
import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Executor, Future, ThreadPoolExecutor, wait
from contextlib import contextmanager
from contextvars import ContextVar, copy_context
from itertools import chain, islice
from typing import TypeVar

from lysite.errors import CancelledError, DeadlineError

Item = TypeVar("Item")
Result = TypeVar("Result")

# Polars installs a SIGINT handler under which an endless wait simply resumes, so waits come in slices.
LONGEST_WAIT = 0.5


class Cancellation:
    """Tells the stages working on a request that its caller has left or its time is up."""

    def __init__(self, timeout: float | None = None) -> None:
        self._deadline = None if timeout is None else time.monotonic() + timeout
        self._lock = threading.Lock()
        self._callbacks: list[Callable[[], object]] = []
        self.cancelled = False

    def cancel(self) -> None:
        with self._lock:
            self.cancelled = True
            callbacks = list(self._callbacks)
        for callback in callbacks:
            callback()

    def remaining(self) -> float | None:
        """Seconds until the deadline, if there is one."""
        return None if self._deadline is None else max(0.0, self._deadline - time.monotonic())

    def check(self) -> None:
        if self.remaining() == 0:
            raise DeadlineError("The deadline passed before the work was done.")
        if self.cancelled:
            raise CancelledError("The work was cancelled.")

    @contextmanager
    def interrupting(self, callback: Callable[[], object]) -> Iterator[None]:
        """Call `callback` if the work is cancelled while the block runs."""
        with self._lock:
            self._callbacks.append(callback)
        try:
            self.check()
            yield
        finally:
            with self._lock:
                self._callbacks.remove(callback)

    @contextmanager
    def active(self) -> Iterator["Cancellation"]:
        """Make this what `current_cancellation` returns inside the block."""
        token = _current.set(self)
        try:
            yield self
        finally:
            _current.reset(token)


_current: ContextVar[Cancellation] = ContextVar("cancellation")


def current_cancellation() -> Cancellation:
    return _current.get(None) or Cancellation()


def available_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def submit(executor: Executor, function: Callable[[Item], Result], item: Item) -> "Future[Result]":
    """Run on `executor` with the caller's cancellation, trace and log context."""
    return executor.submit(copy_context().run, function, item)


def _result(future: "Future[Result]") -> Result:
    while not future.done():
        wait([future], LONGEST_WAIT)
    return future.result()


def ordered_map(function: Callable[[Item], Result], items: Iterable[Item], threads: int) -> Iterator[Result]:
    """Map in input order, reading only as far ahead as keeps the threads busy.

    >>> list(ordered_map(abs, [-1, -2, -3], threads=2))
    [1, 2, 3]
    """
    items = iter(items)
    first = list(islice(items, min(threads, 2)))
    items, alone = chain(iter(first), items), len(first) < 2
    del first  # or they would stay in memory to the end
    if alone:  # starting a thread takes as long as scoring a protein
        yield from map(function, items)
        return
    executor = ThreadPoolExecutor(threads, thread_name_prefix="lysite")
    pending: deque[Future[Result]] = deque()
    try:
        for item in items:
            pending.append(submit(executor, function, item))
            if len(pending) > threads:
                yield _result(pending.popleft())
        while pending:
            yield _result(pending.popleft())
    finally:
        executor.shutdown(wait=False, cancel_futures=True)
