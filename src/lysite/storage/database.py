"""Opens the database, on SQLite or PostgreSQL, and brings its schema up to date."""

import logging
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import platformdirs
import sqlalchemy as sa
from filelock import FileLock
from sqlalchemy.dialects import postgresql, sqlite

from lysite.errors import LysiteError, SetupError, UnavailableError

logger = logging.getLogger(__name__)

MIGRATIONS = Path(__file__).with_name("migrations")
_BUSY_SECONDS = 60
_IDLE_MILLISECONDS = 60_000
# By default, libpq takes hours to notice that the server's machine is gone.
_PATIENCE = {
    "connect_timeout": "10",
    "keepalives_idle": "30",
    "keepalives_interval": "10",
    "keepalives_count": "3",
}
_BINARY_FORMAT = 1  # psycopg.pq.Format.BINARY, which is not installed without the `serve` extra
_MIGRATION_LOCK = int.from_bytes(b"lysite")


def default_url(data_dir: Path | None = None) -> str:
    """LYSITE_DATABASE_URL, or else a SQLite file in the data folder."""
    folder = data_dir or Path(os.environ.get("LYSITE_DATA_DIR") or platformdirs.user_data_path("lysite"))
    file = sa.URL.create("sqlite", database=str(folder.absolute() / "lysite.db"))
    return os.environ.get("LYSITE_DATABASE_URL") or file.render_as_string()


def open_database(url: str) -> sa.Engine:
    """Create or migrate the database if need be. Any number of processes may do so at once."""
    engine = _create_engine(url)
    try:
        if engine.name == "sqlite":
            Path(engine.url.database or "").parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        with engine.connect() as connection:
            if not _is_current(connection):
                _migrate(connection)
    except LysiteError:
        engine.dispose()
        raise
    except (sa.exc.DBAPIError, OSError) as error:
        engine.dispose()
        failure = SetupError if engine.name == "sqlite" else UnavailableError
        raise failure(
            f"Cannot open the database {engine.url.set(query={})}: {_reason(error)}. "
            "LYSITE_DATABASE_URL names another."
        ) from error
    return engine


@contextmanager
def database_errors() -> Iterator[None]:
    """Report an outage or a full disk. The driver's words may name hosts, so they go only to the log."""
    try:
        yield
    # psycopg calls it internal when a transaction timed out, or met a server that has become a standby.
    except (
        sa.exc.OperationalError,
        sa.exc.InterfaceError,
        sa.exc.InternalError,
        sa.exc.TimeoutError,
    ) as error:
        logger.warning("The database failed: %s", _reason(error))
        raise UnavailableError("The database is unavailable; try again later.") from error


def put_row(engine: sa.Engine, table: sa.Table, **row: Any) -> None:
    """Insert a row, or replace the one that has its key."""
    insert = (sqlite if engine.name == "sqlite" else postgresql).insert(table).values(row)
    with database_errors(), engine.begin() as connection:
        connection.execute(insert.on_conflict_do_update(index_elements=table.primary_key, set_=row))


def in_binary(query: sa.Select) -> sa.Select:
    """For large values, which PostgreSQL would otherwise spell out in hexadecimal."""
    return query.execution_options(in_binary=True)


def _reason(error: Exception) -> str:
    return str(getattr(error, "orig", error)).partition("\n")[0]


def _create_engine(text: str) -> sa.Engine:
    wanted = "The database URL must be sqlite:///PATH or postgresql://USER:PASSWORD@HOST/NAME."
    try:
        url = sa.make_url(text)
    except (sa.exc.ArgumentError, ValueError):
        raise SetupError(wanted) from None
    if url.get_backend_name() == "sqlite" and url.database not in (None, "", ":memory:"):
        return sa.create_engine(url, connect_args={"timeout": _BUSY_SECONDS}, hide_parameters=True)
    if url.get_backend_name() not in ("postgresql", "postgres"):
        raise SetupError(wanted)
    url = url.set(drivername="postgresql+psycopg", query={**_PATIENCE, **url.query})
    try:
        engine = sa.create_engine(url, pool_pre_ping=True, hide_parameters=True)
    except ImportError as error:
        raise SetupError("PostgreSQL needs its driver: pip install 'lysite[serve]'.") from error
    sa.event.listen(engine, "connect", _limit_idle_transactions)
    sa.event.listen(engine, "before_cursor_execute", _choose_format, named=True)
    return engine


def _choose_format(cursor: Any, context: Any, **_: Any) -> None:
    if context and context.execution_options.get("in_binary"):
        cursor.format = _BINARY_FORMAT


def _limit_idle_transactions(connection: Any, _: object) -> None:
    """A replica whose machine vanishes in mid-transaction would otherwise keep its locks for hours."""
    connection.execute(f"SET idle_in_transaction_session_timeout = {_IDLE_MILLISECONDS}")
    connection.commit()


def _is_current(connection: sa.Connection) -> bool:
    """Answered without Alembic, which is slow to import."""
    known = sorted(file.name[:4] for file in MIGRATIONS.glob("versions/[0-9]*.py"))
    with connection.begin():
        if not sa.inspect(connection).has_table("alembic_version"):
            return False
        revision = connection.scalar(sa.text("SELECT version_num FROM alembic_version"))
    if revision is not None and revision not in known:
        raise SetupError(
            f"The database has schema {revision}, from a later release; this one knows up to {known[-1]}. "
            "Upgrade lysite to open it."
        )
    return bool(revision == known[-1])


def _migrate(connection: sa.Connection) -> None:
    from alembic import command
    from alembic.config import Config

    config = Config(attributes={"connection": connection})
    config.set_main_option("script_location", str(MIGRATIONS).replace("%", "%%"))
    with _sole_transaction(connection):
        command.upgrade(config, "head")


@contextmanager
def _sole_transaction(connection: sa.Connection) -> Iterator[None]:
    """A transaction that no other migration runs beside."""
    if connection.dialect.name == "sqlite":
        # SQLite does not wait its turn to change the journal mode, so its own locks are not enough.
        with FileLock(f"{connection.engine.url.database}.lock"), connection.begin():
            connection.exec_driver_sql("PRAGMA journal_mode=WAL").close()
            connection.exec_driver_sql("BEGIN IMMEDIATE")
            yield
    else:
        with connection.begin():
            connection.execute(sa.select(sa.func.pg_advisory_xact_lock(_MIGRATION_LOCK)))
            yield
