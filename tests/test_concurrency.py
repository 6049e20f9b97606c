import itertools

import pytest

from lysite.concurrency import Cancellation, current_cancellation, ordered_map
from lysite.errors import CancelledError, DeadlineError


def test_the_map_reads_only_a_little_ahead():
    source = itertools.count()
    assert list(itertools.islice(ordered_map(str, source, threads=2), 5)) == list("01234")
    assert next(source) <= 8


def test_a_workers_exception_reaches_the_caller():
    with pytest.raises(ZeroDivisionError):
        list(ordered_map(lambda number: 1 / number, [1, 0, 2], threads=2))


def test_cancellation_follows_work_onto_other_threads():
    interrupted = []
    with Cancellation().active() as cancellation, cancellation.interrupting(lambda: interrupted.append(True)):
        cancellation.cancel()
        with pytest.raises(CancelledError):
            list(ordered_map(lambda _: current_cancellation().check(), [0], threads=2))
    assert interrupted == [True]


def test_a_passed_deadline():
    with pytest.raises(DeadlineError):
        Cancellation(timeout=0).check()
