"""Parquet, with the limit on bytes that makes lysite read its page headers."""

import datetime
import io

import polars as pl

from lysite.formats.results import Report
from lysite.formats.tables.sites import read_sites
from lysite.formats.text import open_input

_TABLE = {
    "protein": pl.Series(["P00001", "P00002"], dtype=pl.Categorical),
    "position": [4, 26],
    "modification": ["Acetyl", None],
    "ratios": [[0.5], []],
    "day": [datetime.date(2020, 9, 2), None],
}


def seeds() -> list[bytes]:
    files = {compression: io.BytesIO() for compression in ("uncompressed", "snappy", "zstd")}
    for compression, file in files.items():
        pl.DataFrame(_TABLE).write_parquet(file, compression=compression)
    return [file.getvalue() for file in files.values()]


def check(data: bytes) -> None:
    with open_input(data, max_bytes=1 << 20) as file:
        read_sites(file, None, Report())
