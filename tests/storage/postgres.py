"""A throw-away PostgreSQL server on loopback."""

import itertools
import os
import shutil
import signal
import subprocess
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory

import psutil
import psycopg

from tests.support import require_tool, wait_until
from tests.system.cluster import spare_port


def _program(name):
    if found := shutil.which(name):
        return found
    folder = subprocess.check_output([require_tool("pg_config"), "--bindir"], text=True).strip()
    return require_tool(str(Path(folder, name)))


class Postgres:
    """Runs inside a `with` block. After `kill`, `start` brings it back with its data."""

    def __enter__(self):
        initdb = _program("initdb")
        self._folder = TemporaryDirectory(dir="/tmp")  # pytest's folders are closed to other users
        user = "nobody" if os.geteuid() == 0 else None  # it refuses to run as root
        if user:
            shutil.chown(self._folder.name, user)
        self._options = {"cwd": self._folder.name, "user": user, "stdout": subprocess.DEVNULL}
        self._port = spare_port()
        self._numbers = itertools.count()
        self.url = self._url_of("postgres")
        arguments = ["-D", "data", "--auth=trust", "--username=lysite", "--no-sync", "--encoding=UTF8"]
        subprocess.run([initdb, *arguments], check=True, **self._options)
        self.start()
        return self

    def __exit__(self, *_):
        self._process.send_signal(signal.SIGQUIT)
        self._process.wait()
        self._folder.cleanup()

    def start(self):
        # Without fsync it still survives its own death, though not the machine's.
        arguments = ["-D", "data", "-F", "-h", "127.0.0.1", "-p", str(self._port), "-k", ""]
        self._process = subprocess.Popen(
            [_program("postgres"), *arguments], stderr=subprocess.DEVNULL, **self._options
        )
        wait_until(self._answers, "PostgreSQL to start")

    def kill(self):
        """As `kill -9` of the server and all its backends."""
        self._process.send_signal(signal.SIGSTOP)
        backends = psutil.Process(self._process.pid).children()
        for process in [*backends, self._process]:
            process.kill()
        self._process.wait()
        wait_until(lambda: not any(map(_is_alive, backends)), "its backends to end")

    def new_database(self):
        """The URL of an empty one."""
        name = f"test_{next(self._numbers)}"
        with psycopg.connect(self.url, autocommit=True) as connection:
            connection.execute(f"CREATE DATABASE {name}")
        return self._url_of(name)

    def _url_of(self, name):
        return f"postgresql://lysite@127.0.0.1:{self._port}/{name}"

    def _answers(self):
        assert self._process.poll() is None, "PostgreSQL has ended"
        with suppress(psycopg.OperationalError), psycopg.connect(self.url):
            return True
        return False


def _is_alive(process):
    with suppress(psutil.NoSuchProcess):
        return process.status() != psutil.STATUS_ZOMBIE
    return False
