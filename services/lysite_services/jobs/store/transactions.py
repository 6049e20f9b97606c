"""Transactions. Each that changes a job writes its `jobs` row first, which orders them without deadlock."""

from collections.abc import Iterator
from contextlib import contextmanager

import sqlalchemy as sa

from lysite.storage.database import database_errors


@contextmanager
def transaction(engine: sa.Engine) -> Iterator[sa.Connection]:
    with database_errors(), engine.begin() as connection:
        yield connection


def delete_parts(connection: sa.Connection, job_id: str, *tables: sa.Table) -> None:
    for table in tables:
        connection.execute(table.delete().where(table.c.job == job_id))
