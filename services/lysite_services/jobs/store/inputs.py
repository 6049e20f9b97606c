"""A job's files, kept in parts until the job ends."""

import io
from collections.abc import Iterable
from typing import Any, BinaryIO

import sqlalchemy as sa

from lysite.errors import CancelledError
from lysite.storage.database import in_binary
from lysite.storage.schema import job_inputs
from lysite_services.jobs.store.transactions import transaction


def insert_file(connection: sa.Connection, job_id: str, file: str, parts: Iterable[bytes]) -> None:
    for number, data in enumerate(parts):
        connection.execute(job_inputs.insert(), {"job": job_id, "file": file, "part": number, "data": data})


def open_file(engine: sa.Engine, job_id: str, file: str, size: int) -> BinaryIO:
    return io.BufferedReader(_StoredFile(engine, job_id, file, size))


class _StoredFile(io.RawIOBase):
    """Holds one part at a time, and no connection in between."""

    def __init__(self, engine: sa.Engine, job_id: str, file: str, size: int) -> None:
        self._engine = engine
        self._parts = in_binary(sa.select(job_inputs.c.data).filter_by(job=job_id, file=file))
        self._unfetched = size
        self._next_part = 0
        self._part = io.BytesIO()

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        while not (size := self._part.readinto(buffer)) and self._unfetched:
            self._fetch()
        return size

    def _fetch(self) -> None:
        with transaction(self._engine) as connection:
            data = connection.scalar(self._parts.filter_by(part=self._next_part))
        if data is None:
            raise CancelledError("The job has ended, and its input is gone.")
        self._part = io.BytesIO(data)
        self._next_part += 1
        self._unfetched -= len(data)
