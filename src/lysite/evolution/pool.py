"""A bounded pool of searches, in which callers that want the same protein share one."""

import atexit
import threading
from collections import deque
from collections.abc import Callable, Collection, Generator
from dataclasses import dataclass, field

from lysite.concurrency import LONGEST_WAIT, Cancellation, current_cancellation
from lysite.errors import OverloadedError, UnavailableError
from lysite.evolution.pssm import Search

_RETRY_SECONDS = 10.0


@dataclass(eq=False)
class _Task:
    sequence: str
    callers: int = 0
    cancellation: Cancellation = field(default_factory=Cancellation)
    outcome: Search | Exception | None = None


@dataclass(eq=False)
class _Call:
    """One caller's proteins: those not yet handed to the pool, and those that it waits for."""

    backlog: deque[str]
    tasks: list[_Task] = field(default_factory=list)


class SearchPool:
    """Each caller queues only a few searches at a time, so that a large job does not starve a small request.

    With `max_queued`, a caller that needs a new search is turned away while that many wait for a worker.
    """

    def __init__(self, search: Callable[[str], Search], workers: int, max_queued: int | None = None) -> None:
        self._search = search
        self._workers = workers
        self._capacity = float("inf") if max_queued is None else workers + max_queued
        self._changed = threading.Condition()
        self._unfinished: dict[str, _Task] = {}
        self._queue: deque[_Task] = deque()
        self._calls: set[_Call] = set()
        self._threads: set[threading.Thread] = set()
        self._closed = False

    def load(self) -> tuple[int, int]:
        """How many searches wait, with those that callers have yet to queue, and how many run."""
        with self._changed:
            backlog = sum(len(call.backlog) for call in self._calls)
            return len(self._queue) + backlog, len(self._unfinished) - len(self._queue)

    def run(self, sequences: Collection[str]) -> Generator[tuple[str, Search]]:
        """Each distinct sequence with its result, as it finishes. Close the generator to give up."""
        cancellation = current_cancellation()
        with cancellation.interrupting(self._wake):
            call = self._admit(sequences)
            try:
                while call.backlog or call.tasks:
                    task = self._next_finished(call, cancellation)
                    if isinstance(task.outcome, Exception):
                        raise task.outcome
                    assert task.outcome is not None
                    yield task.sequence, task.outcome
            finally:
                self._leave(call)

    def close(self) -> None:
        """End every search, and wait until their processes are gone."""
        with self._changed:
            self._closed = True
            for task in list(self._unfinished.values()):
                self._abandon(task)
            threads = list(self._threads)
            self._changed.notify_all()
        for thread in threads:
            thread.join()

    def _wake(self) -> None:
        with self._changed:
            self._changed.notify_all()

    def _admit(self, sequences: Collection[str]) -> _Call:
        with self._changed:
            call = _Call(deque(sequence for sequence in sequences if sequence not in self._unfinished))
            if call.backlog and len(self._unfinished) >= self._capacity:
                raise OverloadedError("Too many PSI-BLAST searches are waiting.", _RETRY_SECONDS)
            for sequence in self._unfinished.keys() & sequences:
                self._join(call, sequence)
            self._calls.add(call)
            self._top_up(call)
            return call

    def _next_finished(self, call: _Call, cancellation: Cancellation) -> _Task:
        with self._changed:
            while True:
                cancellation.check()
                if self._closed:
                    raise UnavailableError("The PSI-BLAST pool has shut down.")
                self._top_up(call)
                for task in call.tasks:
                    if task.outcome is not None:
                        call.tasks.remove(task)
                        return task
                self._changed.wait(min(LONGEST_WAIT, cancellation.remaining() or LONGEST_WAIT))

    def _top_up(self, call: _Call) -> None:
        """An admitted caller always keeps one search going, however full the queue is."""
        while call.backlog and not self._closed:
            has_room = len(call.tasks) < 2 * self._workers and len(self._unfinished) < self._capacity
            if call.tasks and not has_room:
                return
            self._join(call, call.backlog.popleft())

    def _join(self, call: _Call, sequence: str) -> None:
        if sequence not in self._unfinished:
            self._unfinished[sequence] = _Task(sequence)
            self._queue.append(self._unfinished[sequence])
            if len(self._threads) < self._workers:
                self._start_worker()
        self._unfinished[sequence].callers += 1
        call.tasks.append(self._unfinished[sequence])

    def _leave(self, call: _Call) -> None:
        with self._changed:
            self._calls.remove(call)
            for task in call.tasks:
                task.callers -= 1
                if not task.callers:
                    self._abandon(task)

    def _abandon(self, task: _Task) -> None:
        self._forget(task)
        if task in self._queue:
            self._queue.remove(task)
        task.cancellation.cancel()

    def _forget(self, task: _Task) -> None:
        if self._unfinished.get(task.sequence) is task:  # a later caller may have started it afresh
            del self._unfinished[task.sequence]

    def _start_worker(self) -> None:
        # Daemon threads do not hold up the interpreter's exit; `close` then ends their children.
        if not self._threads:
            atexit.register(self.close)
        thread = threading.Thread(target=self._work, name="lysite-psiblast", daemon=True)
        self._threads.add(thread)
        thread.start()

    def _work(self) -> None:
        while task := self._take():
            outcome: Search | Exception
            try:
                with task.cancellation.active():
                    outcome = self._search(task.sequence)
            except Exception as error:  # every caller that waits for it raises it
                outcome = error
            with self._changed:
                task.outcome = outcome
                self._forget(task)
                self._changed.notify_all()

    def _take(self) -> _Task | None:
        """The next search; with none, the worker retires."""
        with self._changed:
            if self._queue:
                return self._queue.popleft()
            self._threads.remove(threading.current_thread())
            if not self._threads:
                atexit.unregister(self.close)
            return None
