"""A job's results: each frame of each chunk is a small Parquet file in the database."""

import io
from collections.abc import Iterator
from dataclasses import dataclass, fields
from functools import cached_property
from typing import NamedTuple

import numpy as np
import polars as pl
import sqlalchemy as sa

from lysite.arrays import Indices
from lysite.errors import NotFoundError
from lysite.formats.results import Chunk
from lysite.storage.schema import job_results
from lysite_services.jobs.store.transactions import transaction


class PackedFrame(NamedTuple):
    frame: str
    height: int
    data: bytes


def pack_frames(chunk: Chunk) -> list[PackedFrame]:
    packed = []
    for field in fields(chunk):
        if (frame := getattr(chunk, field.name)) is not None:
            buffer = io.BytesIO()
            frame.write_parquet(buffer, compression="lz4", statistics=False)
            packed.append(PackedFrame(field.name, len(frame), buffer.getvalue()))
    return packed


@dataclass(frozen=True)
class StoredResults:
    """Those of a job that has succeeded, which never change. No connection is held between pieces."""

    engine: sa.Engine
    job_id: str

    def chunks(self) -> Iterator[Chunk]:
        for piece in range(self.pieces):
            stored = self._fetch(piece, job_results.c.frame.in_([field.name for field in fields(Chunk)]))
            yield Chunk(**{frame: pl.read_parquet(data) for frame, data in stored.items()})

    def frame(self, name: str, piece: int) -> pl.DataFrame:
        return self.scan(name, piece).collect()

    def scan(self, name: str, piece: int) -> pl.LazyFrame:
        """Only the columns that are used get unpacked."""
        return pl.scan_parquet(self._fetch(piece, job_results.c.frame == name)[name])

    @cached_property
    def pieces(self) -> int:
        if not (count := len(self.starts("rows")) - 1):
            raise self._gone()
        return count

    def starts(self, frame: str) -> Indices:
        """The number of each piece's first row, then the total."""
        heights = sa.select(job_results.c.height).filter_by(job=self.job_id, frame=frame)
        with transaction(self.engine) as connection:
            return np.cumsum([0, *connection.scalars(heights.order_by(job_results.c.piece))])

    def _fetch(self, piece: int, wanted: sa.ColumnElement[bool]) -> dict[str, bytes]:
        query = sa.select(job_results.c.frame, job_results.c.data).filter_by(job=self.job_id, piece=piece)
        with transaction(self.engine) as connection:
            found = {row.frame: row.data for row in connection.execute(query.where(wanted))}
        if not found:
            raise self._gone()
        return found

    def _gone(self) -> NotFoundError:
        return NotFoundError("The job was deleted while its results were being read.")
