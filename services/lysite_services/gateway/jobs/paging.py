"""Pages of a job's results, sorted and filtered, in bounded memory whatever the result's size."""

from collections.abc import Callable, Iterator, Sequence
from functools import lru_cache

import numpy as np
import polars as pl
from msgspec.structs import replace

from lysite.arrays import Indices
from lysite.errors import LimitError, UsageError
from lysite.remote.job_types import Page, RowQuery
from lysite_services.jobs import columns
from lysite_services.jobs.store.results import StoredResults

MOST_ROWS = 10_000
LONGEST_FILTER = 200

_DEEPEST = 2_000_000  # how far into a sorted or filtered view a page may lie

# Gives the `keep` and `key` columns of all the rows or proteins, a batch at a time.
Scan = Callable[[StoredResults, RowQuery], Iterator[pl.DataFrame]]


def row_page(results: StoredResults, query: RowQuery) -> Page:
    schema = _schema(results)
    check_query(query, MOST_ROWS, schema.names())
    if query.sort and schema[query.sort].is_nested():
        raise UsageError("A column of lists or records cannot be sorted by.")
    starts = results.starts("rows")
    total, numbers = choose(results, query, _scan_rows, starts[-1])
    found = [results.scan("rows", piece).collect()[rows] for piece, rows in by_piece(starts, numbers)]
    return Page(total, query.offset, in_order(pl.concat([schema.to_frame(), *found]), numbers))


def _schema(results: StoredResults) -> pl.Schema:
    return results.scan("rows", range(1)).collect_schema()


def check_query(query: RowQuery, most: int, orders: Sequence[str]) -> None:
    if query.offset < 0 or not 1 <= query.limit <= most:
        raise UsageError(f"The offset must be 0 or more, and the limit from 1 to {most:,}.")
    if query.sort is not None and query.sort not in orders:
        raise UsageError(f"There is no column {query.sort[:100]!r}. Sort by: {', '.join(orders)[:500]}.")
    if len(query.filter) > LONGEST_FILTER:
        raise UsageError(f"The filter is over {LONGEST_FILTER} characters.")


def choose(results: StoredResults, query: RowQuery, scan: Scan, count: int) -> tuple[int, Indices]:
    """How many pass the filters, and the numbers of those on the page."""
    start, stop = min(query.offset, count), min(query.offset + query.limit, count)
    if not (query.sort or query.filter or query.called_only):
        return int(count), np.arange(start, stop)
    total, numbers = _view(results, replace(query, offset=0, limit=0), scan)
    if len(numbers) <= start < total:
        raise LimitError(
            f"Only the first {_DEEPEST:,} rows of a sorted or filtered view can be paged through. "
            "Narrow the filter, reverse the order, or download the results."
        )
    return total, numbers[start:stop]


@lru_cache(maxsize=16)
def _view(results: StoredResults, query: RowQuery, scan: Scan) -> tuple[int, Indices]:
    """Kept, since whoever asks for one page usually wants the next."""

    def leading(frames: list[pl.DataFrame]) -> pl.DataFrame:
        merged = pl.concat(frames, rechunk=True)
        if query.sort:
            merged = merged.sort("key", descending=query.descending, nulls_last=True, maintain_order=True)
        return merged.head(_DEEPEST)

    held: list[pl.DataFrame] = []
    seen = total = unsorted = 0
    for frame in scan(results, query):
        held.append(frame.with_row_index("number", seen).filter("keep").drop("keep"))
        seen, total, unsorted = seen + len(frame), total + len(held[-1]), unsorted + len(held[-1])
        if unsorted > _DEEPEST:
            held, unsorted = [leading(held)], 0
    return total, leading(held)["number"].to_numpy()


def _scan_rows(results: StoredResults, query: RowQuery) -> Iterator[pl.DataFrame]:
    schema = _schema(results)
    keep = passes(query, columns.searched(schema), columns.called(schema))
    key = columns.sort_key(schema, query.sort) if query.sort else pl.lit(None)
    for pieces in results.batches():
        yield results.scan("rows", pieces).select(keep=keep, key=key).collect()


def passes(query: RowQuery, searched: list[str], called: pl.Expr) -> pl.Expr:
    keep = called if query.called_only else pl.lit(True)
    if query.filter:
        text = [pl.col(name).cast(pl.String) for name in searched]
        found = (each.str.contains_any([query.filter], ascii_case_insensitive=True) for each in text)
        keep &= pl.any_horizontal(found)
    return keep


def by_piece(starts: Indices, numbers: Indices) -> Iterator[tuple[range, Indices]]:
    """In rising order: each piece that holds some of the numbers, and their places in it."""
    rising = np.sort(numbers)
    pieces = np.searchsorted(starts, rising, side="right") - 1
    for piece in np.unique(pieces).tolist():
        yield range(piece, piece + 1), rising[pieces == piece] - starts[piece]


def in_order(rising: pl.DataFrame, numbers: Indices) -> pl.DataFrame:
    return rising[np.argsort(np.argsort(numbers))]
