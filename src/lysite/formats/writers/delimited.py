"""TSV and CSV."""

import io
from collections.abc import Iterator

import polars as pl

from lysite.formats.results import Results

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
        buffer = io.BytesIO()
        rows.write_csv(buffer, separator=separator, include_header=number == 0, float_scientific=False)
        yield buffer.getvalue()


def _without_formulas(rows: pl.DataFrame) -> pl.DataFrame:
    """Put an apostrophe before text that a spreadsheet would run."""
    text = pl.col(pl.String)
    suspects = [found.name for found in rows.select(text.str.contains(_FORMULA_START).any()) if found.any()]
    cell = pl.col(suspects)
    is_formula = cell.str.contains(_FORMULA_START) & ~cell.str.contains(_HARMLESS)
    return rows.with_columns(pl.when(is_formula).then(cell.str.replace("^", "'")).otherwise(cell))
