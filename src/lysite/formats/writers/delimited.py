"""TSV and CSV."""

import io
from collections.abc import Iterator

import polars as pl

from lysite.formats.results import Results, nameless

_CELLS_AT_ONCE = 1 << 18  # small buffers stay in the cache and are used again
_FORMULA_START = r"^[=+\-@\t\r]"
_NUMBER = r"[+-]?(?:(?:\d+[.,]?\d*|[.,]\d+)(?:e[+-]?\d+)?%?|inf|infinity)"
# Search engines write bare signs and lists of signed numbers; those must come back as they were.
_HARMLESS = rf"(?i)^(?:[+-]+|{_NUMBER}(?:;(?:{_NUMBER}|nan)?)*)$"


def render_tsv(results: Results) -> Iterator[bytes]:
    return _render(results, "\t")


def render_csv(results: Results) -> Iterator[bytes]:
    return _render(results, ",")


def _render(results: Results, separator: str) -> Iterator[bytes]:
    for number, chunk in enumerate(results.chunks):
        rows = _without_formulas(chunk.rows)
        if number == 0:
            rows.columns = _without_formulas(pl.DataFrame({"name": rows.columns}))["name"].to_list()
        at_once = max(1, _CELLS_AT_ONCE // max(rows.width, 1))
        for start in range(0, max(len(rows), 1), at_once):
            buffer = io.BytesIO()
            rows.slice(start, at_once).write_csv(
                buffer, separator=separator, include_header=number == start == 0, float_scientific=False
            )
            yield buffer.getvalue()


def _without_formulas(rows: pl.DataFrame) -> pl.DataFrame:
    """Put an apostrophe before text that a spreadsheet would run."""
    return pl.DataFrame({column.name: _escaped(nameless(column)) for column in rows})


def _may_hold_formula(column: pl.Series) -> bool:
    """The extremes clear a column of words or of unsigned numbers far sooner than a pattern does."""
    lowest = column.min() if column.dtype == pl.String else None
    if not isinstance(lowest, str) or lowest >= "A" or (lowest >= "." and str(column.max()) < "="):
        return False
    return column.str.contains(_FORMULA_START).any()


def _escaped(cells: pl.Series) -> pl.Series:
    if not _may_hold_formula(cells):
        return cells
    is_formula = cells.str.contains(_FORMULA_START) & ~cells.str.contains(_HARMLESS)
    return cells.str.replace("^", "'").zip_with(is_formula, cells)
