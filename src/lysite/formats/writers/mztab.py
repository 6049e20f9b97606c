"""mzTab: the input's own lines, with `opt_` columns after those of its PSMs."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import chain

import polars as pl

from lysite.errors import UsageError
from lysite.formats.results import Chunk, Results
from lysite.formats.writers.delimited import render_tsv

_PREFIX = "opt_global_lysite_"


def render_or_tsv(results: Results) -> Iterator[bytes]:
    """For a caller who named no format."""
    chunks = iter(results.chunks)
    first = next(chunks)
    renderer = render_tsv if first.lines is None else render
    yield from renderer(replace(results, chunks=chain([first], chunks)))


def render(results: Results) -> Iterator[bytes]:
    for chunk in results.chunks:
        yield "".join(_lines(chunk)).encode()


def _lines(chunk: Chunk) -> Iterator[str]:
    if chunk.lines is None or chunk.sites is None:
        raise UsageError(
            "mzTab output adds columns to an mzTab input. For other inputs, choose another format."
        )
    added = [*chunk.sites.drop("header", "sequence").columns, "note"]
    own = chunk.rows.columns[: -len(added)]
    prefix = _PREFIX
    while any(name.startswith(prefix) for name in own):
        prefix += "lysite_"
    cells = pl.nth(range(len(own), chunk.rows.width)).str.replace_all(r"[\t\r\n]", " ").fill_null("null")
    values = chunk.rows.select(pl.concat_str(cells, separator="\t")).to_series().to_list()
    for line, row in chunk.lines.select("text", "row").iter_rows():
        if row is not None:
            yield _extended(line, len(own), values[row])
        elif line.startswith("PSH\t"):
            yield _extended(line, len(own), "\t".join(prefix + name for name in added))
        else:
            yield line


def _extended(line: str, width: int, added: str) -> str:
    """Spreadsheets leave tabs at the end of a line, or drop them; ours must still come under their names."""
    body = line.rstrip("\r\n")
    cells = body.split("\t")[: width + 1]
    return "\t".join([*cells, *["null"] * (width + 1 - len(cells)), added]) + line[len(body) :]
