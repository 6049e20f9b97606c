"""Pages of a job's proteins, each with its rows under `sites`."""

from collections.abc import Iterator
from functools import lru_cache

import numpy as np
import polars as pl

from lysite.formats.results import SITE_COLUMNS
from lysite.remote.job_types import Page, RowQuery
from lysite_services.gateway.jobs.paging import by_piece, check_query, choose, in_order, passes
from lysite_services.jobs.store.results import StoredResults

MOST_PROTEINS = 200
PROTEIN_ORDERS = ("protein", "length", "site_count", "call_count")

_MOST_ROWS = 50_000  # a page ends with the protein that passes this
_MOST_TABLE_SITES = 2_000_000  # a table is in no order, so its sites are grouped in memory
_FIRST_ROW = pl.col("site_count").cum_sum() - pl.col("site_count")
_LENGTH = pl.col("sequence").str.len_bytes()
_IDENTITY = pl.struct("protein", "sequence").hash()
_SITE = ("identity", "position", "modification")


def protein_page(results: StoredResults, query: RowQuery) -> Page:
    check_query(query, MOST_PROTEINS, PROTEIN_ORDERS)
    if results.starts("proteins")[-1]:
        return _of_fasta(results, query)
    if 0 < results.starts("sites")[-1] <= _MOST_TABLE_SITES:
        return _of_table(results, query)
    return Page(0, query.offset, pl.DataFrame())


def _of_fasta(results: StoredResults, query: RowQuery) -> Page:
    starts = results.starts("proteins")
    total, numbers = choose(results, query, _scan_proteins, starts[-1])
    if not len(numbers):
        return Page(total, query.offset, pl.DataFrame())
    found = [
        _proteins(results, piece, with_calls=True).with_columns(piece=piece.start).collect()[proteins]
        for piece, proteins in by_piece(starts, numbers)
    ]
    page = in_order(pl.concat(found), numbers).filter(_FIRST_ROW < _MOST_ROWS)
    page = page.with_columns(sites=_sites(results, page.select("piece", "first_row", "site_count").rows()))
    return Page(total, query.offset, page.drop("piece", "first_row"))


def _scan_proteins(results: StoredResults, query: RowQuery) -> Iterator[pl.DataFrame]:
    keep = _passing(query)
    with_calls = query.called_only or query.sort == "call_count"
    for pieces in results.batches():
        yield _proteins(results, pieces, with_calls).select(keep=keep, key=query.sort).collect()


def _proteins(results: StoredResults, pieces: range, with_calls: bool) -> pl.LazyFrame:
    proteins = (
        results.scan("proteins", pieces)
        .select(
            "protein",
            "header",
            length=_LENGTH,
            sequence="sequence",
            site_count="rows",
        )
        .with_columns(first_row=_FIRST_ROW)
    )
    if not with_calls:
        return proteins
    calls = results.scan("rows", pieces).select("call").collect().to_series()
    before = pl.lit(pl.Series(np.append(0, calls.to_numpy().cumsum())))
    end = pl.col("first_row") + pl.col("site_count")
    return proteins.with_columns(call_count=before.gather(end) - before.gather("first_row"))


def _sites(results: StoredResults, places: list[tuple[int, int, int]]) -> pl.Series:
    """For each piece, first row and count, those rows as one list."""
    sites: dict[tuple[int, int, int], pl.Series] = {}
    for piece in {piece for piece, _, _ in places}:
        rows = results.scan("rows", range(piece, piece + 1)).collect().to_struct()
        sites |= {place: rows.slice(*place[1:]).implode() for place in places if place[0] == piece}
    return pl.concat([sites[place] for place in places])


def _of_table(results: StoredResults, query: RowQuery) -> Page:
    """A site counts once, however many of the table's rows report it."""
    view = _table_proteins(results).filter(_passing(query))
    if query.sort:
        view = view.sort(query.sort, descending=query.descending, maintain_order=True)
    page = view.slice(query.offset, query.limit).filter(_FIRST_ROW < _MOST_ROWS)
    batches = (batch.join(page.lazy(), on="identity", how="semi") for batch in _table_sites(results))
    sites = pl.concat(batch.unique(_SITE).collect() for batch in batches).unique(_SITE).sort(_SITE)
    details = sites.group_by("identity").agg(pl.first("sequence"), sites=pl.struct(*SITE_COLUMNS))
    page = page.join(details, on="identity", maintain_order="left").drop("identity")
    return Page(len(view), query.offset, page)


@lru_cache(maxsize=4)
def _table_proteins(results: StoredResults) -> pl.DataFrame:
    header = pl.coalesce("header", "protein")
    brief = (
        batch.select(*_SITE, "protein", "call", header, length=_LENGTH).collect()
        for batch in _table_sites(results)
    )
    by_protein = pl.concat(brief).unique(_SITE, maintain_order=True).group_by("identity", maintain_order=True)
    return by_protein.agg(
        pl.first("protein", "header", "length"), site_count=pl.len(), call_count=pl.sum("call")
    )


def _table_sites(results: StoredResults) -> Iterator[pl.LazyFrame]:
    """Those in a known protein."""
    for pieces in results.batches():
        yield results.scan("sites", pieces).drop_nulls("sequence").with_columns(identity=_IDENTITY)


def _passing(query: RowQuery) -> pl.Expr:
    return passes(query, ["header"], pl.col("call_count") > 0)
