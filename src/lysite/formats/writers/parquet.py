"""Parquet. Its index comes last, so chunks wait on disk until all have arrived."""

from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

import polars as pl

from lysite.files import read_pieces
from lysite.formats.results import Results


def render(results: Results) -> Iterator[bytes]:
    with TemporaryDirectory(prefix="lysite-") as folder:
        parts = []
        for number, chunk in enumerate(results.chunks):
            parts.append(Path(folder, f"{number}.arrow"))
            chunk.rows.write_ipc(parts[-1], compression="lz4")
        whole = Path(folder, "whole.parquet")
        pl.scan_ipc(parts, glob=False).sink_parquet(whole, row_group_size=1 << 16)
        with whole.open("rb") as stream:
            yield from read_pieces(stream)
