"""Runs BLAST+ and MMseqs2 as children that never outlive the work that wants them."""

import os
import re
import shutil
import subprocess
import tempfile
import threading
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path

import psutil

from lysite.concurrency import current_cancellation
from lysite.errors import DeadlineError, SetupError, UnavailableError

_FOLDERS = re.compile(r"(?<!\w)/[^\s\]]*/")


class ProgramError(SetupError):
    """A program ran, and reported a failure."""


def find_program(name: str) -> str:
    if path := shutil.which(name):
        return path
    raise SetupError(
        f"{name} is not on PATH. Install NCBI BLAST+: `apt install ncbi-blast+`, `brew install blast` "
        "or `conda install bioconda::blast`."
    )


def run_program(
    name: str,
    arguments: Sequence[str],
    folder: Path | None = None,
    stdin: Iterable[bytes] = (),
    timeout: float | None = None,
) -> bytes:
    """What the program printed. It is ended on a time-out, a cancellation or any other exception."""
    cancellation = current_cancellation()
    with tempfile.TemporaryFile() as output, tempfile.TemporaryFile() as errors:
        try:
            child = subprocess.Popen(
                [find_program(name), *arguments],
                cwd=folder,
                stdin=subprocess.PIPE,
                stdout=output,
                stderr=errors,
                env=os.environ | {"BLAST_USAGE_REPORT": "false"},
            )
        except OSError as error:
            raise SetupError(f"Cannot start {name}: {error.strerror}.") from error
        try:
            with cancellation.interrupting(partial(_end, child)), _time_limit(child, name, timeout):
                _feed(child, stdin)
                child.wait()
        finally:
            _end(child)
            child.wait()
        cancellation.check()
        if child.returncode < 0:
            raise UnavailableError(f"{name} was killed by signal {-child.returncode}, perhaps for memory.")
        if child.returncode > 0:
            errors.seek(0)
            raise ProgramError(f"{name} failed with status {child.returncode}: {_complaint(errors.read())}")
        output.seek(0)
        return output.read()


@contextmanager
def _time_limit(child: subprocess.Popen[bytes], name: str, seconds: float | None) -> Iterator[None]:
    """`Popen.wait` would keep a limit by polling, which leaves a core idle after each short search."""
    expired = threading.Event()

    def expire() -> None:
        expired.set()
        _end(child)

    timer = threading.Timer(min(seconds or threading.TIMEOUT_MAX, threading.TIMEOUT_MAX), expire)
    timer.daemon = True
    timer.start()
    try:
        yield
    finally:
        timer.cancel()
    if expired.is_set():
        raise DeadlineError(f"{name} was stopped after {seconds:g} seconds.")


def _feed(child: subprocess.Popen[bytes], chunks: Iterable[bytes]) -> None:
    assert child.stdin is not None
    with suppress(BrokenPipeError), child.stdin:  # a child that stops reading says why in its status
        child.stdin.writelines(chunks)


def _end(child: subprocess.Popen[bytes]) -> None:
    """With its descendants: on clusters, the program on PATH is often a script around the real one."""
    if child.returncode is not None:
        return
    descendants = []
    with suppress(psutil.Error):
        descendants = psutil.Process(child.pid).children(recursive=True)
    child.kill()
    for process in descendants:
        with suppress(psutil.Error):
            process.kill()


def _complaint(stderr: bytes) -> str:
    """The error on one line, less the folders, which a remote caller should not see."""
    lines = [line for line in stderr.decode(errors="replace").splitlines() if not line.startswith("Warning")]
    return _FOLDERS.sub("", " ".join(" ".join(lines).split()))[:300] or "it gave no reason."
