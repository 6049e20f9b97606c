import os
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest
from prometheus_client import REGISTRY

from lysite.concurrency import Cancellation, current_cancellation
from lysite.errors import CancelledError, DeadlineError, OverloadedError
from lysite_services.runtime.lanes import SMALL_SITES, ComputingLanes, Lanes
from lysite_services.runtime.settings import Settings
from tests.support import wait_until

BULK = SMALL_SITES + 1


@pytest.fixture
def lanes():
    return Lanes("trial", Settings(max_queued_batches=3), bulk_slots=1)


def queued():
    return REGISTRY.get_sample_value("lysite_batches_queued", {"stage": "trial", "lane": "bulk"})


def take_turn(lanes, cancellation=None, then=lambda: None):
    with (cancellation or Cancellation()).active(), lanes.turn(BULK):
        then()


def test_bulk_batches_wait_in_order_while_small_ones_pass_and_a_full_queue_refuses(lanes):
    order = []
    with ThreadPoolExecutor() as threads, lanes.turn(BULK):
        for number in (1, 2, 3):
            threads.submit(take_turn, lanes, then=lambda number=number: order.append(number))
            wait_until(lambda number=number: queued() == number, "the batch to queue")
        with pytest.raises(OverloadedError, match="trial stage"):
            take_turn(lanes)
        with lanes.turn(SMALL_SITES):
            order.append("small")
    assert order == ["small", 1, 2, 3]


def test_a_batch_that_gives_up_neither_keeps_nor_frees_a_slot(lanes):
    cancellation = Cancellation()
    with ThreadPoolExecutor() as threads, lanes.turn(BULK):
        waiting = threads.submit(take_turn, lanes, cancellation)
        wait_until(queued, "the batch to queue")
        cancellation.cancel()
        assert isinstance(waiting.exception(), CancelledError)
        with pytest.raises(DeadlineError):
            take_turn(lanes, Cancellation(0.01))
        assert queued() == 0
    take_turn(lanes, Cancellation(60))


def test_a_failure_frees_its_slot(lanes):
    with pytest.raises(ZeroDivisionError):
        take_turn(lanes, then=lambda: 1 / 0)
    take_turn(lanes, Cancellation(60))


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux gives threads priorities of their own")
def test_only_bulk_computing_runs_at_a_lower_priority():
    lanes, usual = ComputingLanes("trial", Settings()), os.nice(0)
    assert lanes.run(BULK, lambda: os.nice(0)) == min(usual + 10, 19)
    assert lanes.run(SMALL_SITES, lambda: os.nice(0)) == usual
    with Cancellation().active() as cancellation:
        assert lanes.run(BULK, current_cancellation) is cancellation
