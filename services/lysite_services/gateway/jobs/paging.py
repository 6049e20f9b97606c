"""Pages of a job's rows and proteins, sorted and filtered, in bounded memory whatever the result's size."""

from collections.abc import Callable, Iterator, Sequence
from functools import lru_cache
from typing import Any

import numpy as np
import polars as pl
from msgspec.structs import replace

from lysite.arrays import Indices
from lysite.errors import LimitError, UsageError
from lysite.remote.job_types import Page, RowQuery
from lysite_services.jobs import columns
from lysite_services.jobs.store.results import StoredResults

MOST_ROWS = 10_000
MOST_PROTEINS = 200
LONGEST_FILTER = 200
PROTEIN_ORDERS = ("protein", "length", "site_count", "call_count")

_DEEPEST = 2_000_000  # how far into a sorted or filtered view a page may lie
_MOST_ROWS_OF_PROTEINS = 50_000

# Gives each piece's `keep` and `key` columns.
Scan = Callable[[StoredResults, RowQuery], Iterator[pl.DataFrame]]


def row_page(results: StoredResults, query: RowQuery) -> Page:
    no_rows = results.frame("rows", 0).clear()
    _check(query, MOST_ROWS, no_rows.columns)
    if query.sort and no_rows.schema[query.sort].is_nested():
        raise UsageError("A column of lists or records cannot be sorted by.")
    starts = results.starts("rows")
    total, numbers = _choose(results, query, _scan_rows, starts[-1])
    found = [results.frame("rows", piece)[rows] for piece, rows in _by_piece(starts, numbers)]
    return Page(total, query.offset, _in_order(pl.concat([no_rows, *found]), numbers))


def protein_page(results: StoredResults, query: RowQuery) -> Page:
    """Each protein has its rows under `sites`. Only jobs on FASTA have proteins."""
    _check(query, MOST_PROTEINS, PROTEIN_ORDERS)
    starts = results.starts("proteins")
    total, numbers = _choose(results, query, _scan_proteins, starts[-1]) if starts[-1] else (0, starts[:0])
    if not len(numbers):
        return Page(total, query.offset, pl.DataFrame())
    found = [_proteins(results, piece)[proteins] for piece, proteins in _by_piece(starts, numbers)]
    page = _in_order(pl.concat(found), numbers)
    page = page.filter(pl.col("site_count").cum_sum() - pl.col("site_count") < _MOST_ROWS_OF_PROTEINS)
    sites: dict[tuple[int, int, int], Any] = {}
    places = page.select("piece", "first_row", "site_count").rows()
    for piece in {piece for piece, _, _ in places}:
        rows = results.frame("rows", piece).to_struct()
        sites |= {place: rows.slice(*place[1:]).implode() for place in places if place[0] == piece}
    page = page.with_columns(sites=pl.concat([sites[place] for place in places]))
    return Page(total, query.offset, page.drop("piece", "first_row"))


def _check(query: RowQuery, most: int, orders: Sequence[str]) -> None:
    if query.offset < 0 or not 1 <= query.limit <= most:
        raise UsageError(f"The offset must be 0 or more, and the limit from 1 to {most:,}.")
    if query.sort is not None and query.sort not in orders:
        raise UsageError(f"There is no column {query.sort[:100]!r}. Sort by: {', '.join(orders)[:500]}.")
    if len(query.filter) > LONGEST_FILTER:
        raise UsageError(f"The filter is over {LONGEST_FILTER} characters.")


def _choose(results: StoredResults, query: RowQuery, scan: Scan, count: int) -> tuple[int, Indices]:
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
        held.append(frame.with_row_index("number", seen).filter("keep"))
        seen, total, unsorted = seen + len(frame), total + len(held[-1]), unsorted + len(held[-1])
        if unsorted > _DEEPEST:
            held, unsorted = [leading(held)], 0
    return total, leading(held)["number"].to_numpy()


def _scan_rows(results: StoredResults, query: RowQuery) -> Iterator[pl.DataFrame]:
    schema = results.frame("rows", 0).schema
    keep = _passes(query, columns.searched(schema), columns.called(schema))
    key = columns.sort_key(schema, query.sort) if query.sort else pl.lit(None)
    for piece in range(results.pieces):
        yield results.scan("rows", piece).select(keep=keep, key=key).collect()


def _scan_proteins(results: StoredResults, query: RowQuery) -> Iterator[pl.DataFrame]:
    keep = _passes(query, ["header"], pl.col("call_count") > 0)
    for piece in range(results.pieces):
        yield _proteins(results, piece).select(keep=keep, key=query.sort)


def _passes(query: RowQuery, searched: list[str], called: pl.Expr) -> pl.Expr:
    keep = called if query.called_only else pl.lit(True)
    if query.filter:
        text = [pl.col(name).cast(pl.String) for name in searched]
        found = (each.str.contains_any([query.filter], ascii_case_insensitive=True) for each in text)
        keep &= pl.any_horizontal(found)
    return keep


def _proteins(results: StoredResults, piece: int) -> pl.DataFrame:
    proteins = results.frame("proteins", piece)
    bounds = np.append(0, proteins["rows"].to_numpy().cumsum())
    calls = results.scan("rows", piece).select("call").collect().to_series().to_numpy()
    return proteins.select(
        "protein",
        "header",
        length=pl.col("sequence").str.len_bytes(),
        sequence="sequence",
        site_count="rows",
        call_count=pl.Series(np.diff(np.append(0, calls.cumsum())[bounds])),
        piece=piece,
        first_row=pl.Series(bounds[:-1]),
    )


def _by_piece(starts: Indices, numbers: Indices) -> Iterator[tuple[int, Indices]]:
    """In rising order: each piece that holds some of the numbers, and their places in it."""
    rising = np.sort(numbers)
    pieces = np.searchsorted(starts, rising, side="right") - 1
    for piece in np.unique(pieces).tolist():
        yield piece, rising[pieces == piece] - starts[piece]


def _in_order(rising: pl.DataFrame, numbers: Indices) -> pl.DataFrame:
    return rising[np.argsort(np.argsort(numbers))]
