"""A small disk in memory, which can be filled."""

import os
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory

import psycopg

from tests.storage.postgres import Postgres


@contextmanager
def small_disk() -> Iterator[Path]:
    with TemporaryDirectory(prefix="lysite-disk-") as folder:
        subprocess.run(["mount", "-t", "tmpfs", "-o", "size=1g,mode=1777", "tmpfs", folder], check=True)
        try:
            yield Path(folder)
        finally:
            subprocess.run(["umount", "--lazy", folder], check=True)


def database_on(disk: Path, postgres: Postgres) -> str:
    """The URL of a database whose tables are on the disk. PostgreSQL's log of writes stays where it was."""
    with psycopg.connect(postgres.url, autocommit=True) as connection:
        owner = Path(connection.execute("SHOW data_directory").fetchone()[0]).stat()
        (folder := disk / "tables").mkdir()
        os.chown(folder, owner.st_uid, owner.st_gid)
        connection.execute(f"CREATE TABLESPACE small LOCATION '{folder}'")
        connection.execute("CREATE DATABASE on_small_disk TABLESPACE small")
    return f"{postgres.url.rpartition('/')[0]}/on_small_disk"


@contextmanager
def filled(disk: Path) -> Iterator[None]:
    ballast = disk / "ballast"
    try:
        with ballast.open("wb", buffering=0) as file, suppress(OSError):
            while file.write(bytes(1 << 20)):
                pass
        yield
    finally:
        ballast.unlink()
