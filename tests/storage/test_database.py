import subprocess
import sys

import pytest
import sqlalchemy as sa
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext

from lysite.errors import SetupError, UnavailableError
from lysite.storage.database import database_errors, default_url, open_database, put_row
from lysite.storage.schema import blast_databases, metadata
from tests.storage.postgres import Postgres
from tests.system.cluster import spare_port

OPEN_ON_CUE = """
import sys, alembic.command
from lysite.storage.database import open_database
print(flush=True)
sys.stdin.read()
open_database(sys.argv[1])
"""


@pytest.fixture(scope="module", params=["sqlite", "postgresql"])
def url(request, tmp_path_factory):
    if request.param == "sqlite":
        yield default_url(tmp_path_factory.mktemp("data") / "new folder?")
    else:
        with Postgres() as server:
            yield server.url


def test_processes_that_start_at_once_all_get_the_schema(url):
    command = [sys.executable, "-c", OPEN_ON_CUE, url]
    starting = [subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) for _ in range(3)]
    for process in starting:
        with process.stdout:
            process.stdout.readline()
    for process in starting:
        process.stdin.close()
    assert [process.wait() for process in starting] == [0, 0, 0]
    with open_database(url).connect() as connection:
        assert compare_metadata(MigrationContext.configure(connection), metadata) == []


def test_a_row_is_put_or_replaced(url):
    engine = open_database(url)
    for checksum in ("old", "new"):
        put_row(engine, blast_databases, files="key", checksum=checksum)
    with engine.connect() as connection:
        assert connection.execute(blast_databases.select()).all() == [("key", "new")]


def test_a_current_sqlite_file_is_in_wal_mode_and_needs_no_migration(tmp_path, monkeypatch):
    open_database(default_url(tmp_path))
    monkeypatch.setitem(sys.modules, "alembic", None)
    with open_database(default_url(tmp_path)).connect() as connection:
        assert connection.scalar(sa.text("PRAGMA journal_mode")) == "wal"


def test_a_later_schema_is_refused(tmp_path):
    with open_database(default_url(tmp_path)).begin() as connection:
        connection.execute(sa.text("UPDATE alembic_version SET version_num = '9999'"))
    with pytest.raises(SetupError, match=r"schema 9999.*Upgrade lysite"):
        open_database(default_url(tmp_path))


def test_a_damaged_file_is_named(tmp_path):
    (tmp_path / "lysite.db").write_text("not a database" * 100)
    with pytest.raises(SetupError, match=r"lysite\.db: file is not a database"):
        open_database(default_url(tmp_path))


@pytest.mark.parametrize("text", ["", "mysql://user:secret@127.0.0.1/name", "sqlite://"])
def test_other_urls_are_refused(text):
    with pytest.raises(SetupError, match="must be sqlite"):
        open_database(text)


def test_an_outage_can_be_retried_and_shows_no_password():
    address = f"postgresql+psycopg://user:secret@127.0.0.1:{spare_port()}/name"
    with pytest.raises(UnavailableError) as failure:
        open_database(address)
    assert "secret" not in str(failure.value)
    with pytest.raises(UnavailableError), database_errors():
        sa.create_engine(address).connect()
