"""A run is planned as pieces of work, so that it can be counted first, run in parallel, or resumed."""

import threading
from collections.abc import Callable, Collection, Iterable, Iterator
from contextvars import ContextVar, copy_context
from itertools import groupby, islice
from typing import NamedTuple

from lysite.concurrency import Item, Result, current_cancellation, ordered_map
from lysite.errors import LimitError
from lysite.formats.results import Chunk, ModelUsed, Report
from lysite.models.info import ModelInfo
from lysite.pipeline.stages import Aggregator

RESIDUES_AT_ONCE = 1 << 23  # of the mutated proteins in one piece
_LARGE_AT_ONCE = 2

# Where a large piece is running: how many threads there are for batches, and their turns.
_lent: ContextVar[tuple[int, threading.Semaphore]] = ContextVar("lent")


class Work(NamedTuple):
    """The same input and options always give the same pieces, in the same order."""

    rows: int  # the most that it can produce
    sequences: Collection[str]  # the whole proteins that it scores, which may need profiles
    run: Callable[[Aggregator], Chunk]
    large: bool = False  # of many batches, as a page of a table is


def bounded(plan: Iterable[Work], model: ModelInfo, most_rows: int | None, report: Report) -> Iterator[Work]:
    """Records the model, and stops the plan when it is cancelled or grows past the limit."""
    report.models = [ModelUsed(model.name, model.hash, model.provenance.recipe)]
    if any(predictor.calibrated_on != "proteins" for predictor in model.predictors):
        report.note(
            f"The model {model.name} had no whole proteins to calibrate on, so its probabilities hold for "
            "its training sample and are too high for real proteins."
        )
    rows = 0
    for work in plan:
        current_cancellation().check()
        rows += work.rows
        if most_rows is not None and rows > most_rows:
            raise LimitError(f"The result would be over the limit of {most_rows:,} rows.")
        yield work


def checked_first(plan: Iterable[Work]) -> Iterator[Work]:
    """Plans past the first piece, so that a short input which fails as a whole does so before any output."""
    plan = iter(plan)
    first = list(islice(plan, 2))
    while first:  # popped, or they would stay in memory to the end
        yield first.pop(0)
    yield from plan


def run(plan: Iterable[Work], aggregator: Aggregator, threads: int = 1) -> Iterator[Chunk]:
    return map_work(lambda work: work.run(aggregator), plan, threads)


def map_work(function: Callable[[Work], Result], plan: Iterable[Work], threads: int) -> Iterator[Result]:
    """The threads share the batches of large pieces, since a piece for each thread would fill memory."""
    turns = threading.Semaphore(threads)

    def with_threads(work: Work) -> Result:
        _lent.set((threads, turns))
        return function(work)

    for large, pieces in groupby(plan, lambda work: work.large):
        if large:
            at_once = min(threads, _LARGE_AT_ONCE)
            yield from ordered_map(lambda work: copy_context().run(with_threads, work), pieces, at_once)
        else:
            yield from ordered_map(function, pieces, threads)


def map_batches(function: Callable[[Item], Result], batches: Iterable[Item]) -> Iterator[Result]:
    """Side by side, within a large piece that `map_work` runs."""
    threads, turns = _lent.get((1, threading.Semaphore()))

    def in_turn(batch: Item) -> Result:
        with turns:
            return function(batch)

    return ordered_map(in_turn, batches, threads)
