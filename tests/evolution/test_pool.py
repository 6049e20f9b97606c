import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from lysite.concurrency import Cancellation, current_cancellation, submit
from lysite.errors import CancelledError, DeadlineError, OverloadedError, SetupError
from lysite.evolution.pool import SearchPool
from tests.support import wait_until


class Searches:
    """A pool whose searches end only when the test lets them."""

    def __init__(self, executor, workers, max_queued=None):
        self.started, self.cancelled = [], []
        self.gate = threading.Event()
        self.pool = SearchPool(self._search, workers, max_queued)
        self._executor = executor

    def _search(self, sequence):
        self.started.append(sequence)
        cancellation = current_cancellation()
        wait_until(lambda: self.gate.is_set() or cancellation.cancelled, "the test to open the gate")
        if cancellation.cancelled:
            self.cancelled.append(sequence)
            cancellation.check()
        if sequence == "!":
            raise SetupError("broken")
        return sequence.lower()

    def ask(self, sequences):
        """The call's future and cancellation, once the pool has admitted it."""
        calls = len(self.pool._calls)
        with Cancellation().active() as cancellation:
            future = submit(self._executor, lambda asked: dict(self.pool.run(list(asked))), sequences)
        wait_until(lambda: len(self.pool._calls) > calls or future.done(), "the call to be admitted")
        return future, cancellation


@pytest.fixture
def executor():
    with ThreadPoolExecutor(16) as threads:
        yield threads


def test_callers_share_searches_and_workers_are_bounded(executor):
    searches = Searches(executor, workers=2)
    calls = [searches.ask("ABC")[0] for _ in range(10)]
    wait_until(lambda: searches.pool.load() == (1, 2), "two searches to run")
    searches.gate.set()
    assert [call.result() for call in calls] == [{"A": "a", "B": "b", "C": "c"}] * 10
    assert sorted(searches.started) == ["A", "B", "C"]
    assert searches.pool.load() == (0, 0)


def test_a_search_ends_only_when_its_last_caller_leaves(executor):
    searches = Searches(executor, workers=1)
    (first, first_cancellation), (second, _) = searches.ask("AB"), searches.ask("A")
    first_cancellation.cancel()
    assert isinstance(first.exception(), CancelledError)
    searches.gate.set()
    assert second.result() == {"A": "a"}
    assert (searches.started, searches.cancelled) == (["A"], [])


def test_an_abandoned_search_can_be_asked_for_again(executor):
    searches = Searches(executor, workers=1)
    _, cancellation = searches.ask("A")
    wait_until(lambda: searches.started, "the search to start")
    cancellation.cancel()
    wait_until(lambda: searches.cancelled, "the search to end")
    searches.gate.set()
    assert dict(searches.pool.run(["A"])) == {"A": "a"}


def test_a_deadline_ends_the_wait_and_the_search(executor):
    searches = Searches(executor, workers=1)
    with Cancellation(timeout=0.2).active(), pytest.raises(DeadlineError):
        dict(searches.pool.run(["A"]))
    wait_until(lambda: not searches.pool._threads, "the worker to retire")
    assert searches.cancelled == searches.started


def test_a_full_queue_refuses_only_new_searches(executor):
    searches = Searches(executor, workers=1, max_queued=1)
    large, _ = searches.ask("ABCDEFGH")
    with pytest.raises(OverloadedError):
        dict(searches.pool.run(["Z"]))
    sharing, _ = searches.ask("B")
    searches.gate.set()
    assert (len(large.result()), sharing.result()) == (8, {"B": "b"})
    assert dict(searches.pool.run(["Z"])) == {"Z": "z"}


def test_a_large_call_does_not_starve_a_small_one(executor):
    searches = Searches(executor, workers=1)
    calls = [searches.ask("ABCDEFGH")[0], searches.ask("Z")[0]]
    wait_until(lambda: searches.pool.load() == (8, 1), "the whole backlog to be counted")
    searches.gate.set()
    assert all(call.result() for call in calls)
    assert searches.started.index("Z") == 2


def test_every_waiting_caller_gets_the_failure(executor):
    searches = Searches(executor, workers=1)
    calls = [searches.ask("!")[0] for _ in range(2)]
    searches.gate.set()
    assert all(isinstance(call.exception(), SetupError) for call in calls)
