"""A job's results: each frame of each chunk is a small Parquet file in the database."""

import io
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, fields
from functools import cached_property
from itertools import groupby
from typing import NamedTuple

import numpy as np
import polars as pl
import sqlalchemy as sa

from lysite.arrays import Indices
from lysite.errors import NotFoundError
from lysite.formats.results import Chunk
from lysite.storage.database import in_binary
from lysite.storage.schema import job_results
from lysite_services.jobs.store.transactions import transaction

_PIECES_AT_ONCE = 16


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
        """Those of FASTA, which have proteins, share a query. A page of a table can be far larger."""
        at_once = _PIECES_AT_ONCE if len(self.starts("proteins")) > 1 else 1
        for pieces in self.batches(at_once):
            stored = self._fetch([field.name for field in fields(Chunk)], pieces)
            for _, frames in groupby(stored, lambda row: row.piece):
                yield Chunk(**{row.frame: pl.read_parquet(row.data) for row in frames})

    def scan(self, frame: str, pieces: range) -> pl.LazyFrame:
        """Only the columns that are used get unpacked."""
        return pl.scan_parquet([row.data for row in self._fetch([frame], pieces)])

    def batches(self, size: int = _PIECES_AT_ONCE) -> Iterator[range]:
        """All the pieces, in runs that are worth one query and fit in memory."""
        every = range(self.pieces)
        return (every[start : start + size] for start in every[::size])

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

    def _fetch(self, frames: list[str], pieces: range) -> Sequence[sa.Row]:
        stored = job_results.c
        query = sa.select(stored.piece, stored.frame, stored.data).order_by(stored.piece)
        wanted = (
            stored.job == self.job_id,
            stored.frame.in_(frames),
            stored.piece.between(pieces[0], pieces[-1]),
        )
        with transaction(self.engine) as connection:
            found = connection.execute(in_binary(query.where(*wanted))).all()
        if not found:
            raise self._gone()
        return found

    def _gone(self) -> NotFoundError:
        return NotFoundError("The job was deleted while its results were being read.")
