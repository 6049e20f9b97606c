"""How a training run is carried out: its seed, threads, progress and checkpoints."""

import dataclasses
import hashlib
import zipfile
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from importlib import metadata
from pathlib import Path
from queue import Empty, SimpleQueue
from typing import TypeVar

import numpy as np
from threadpoolctl import threadpool_limits

from lysite.arrays import Arrays
from lysite.concurrency import LONGEST_WAIT, available_cores, current_cancellation, submit
from lysite.errors import OutputError
from lysite.files import whole_file

Item = TypeVar("Item")
Result = TypeVar("Result")
Progress = Callable[[str, int, int], None]  # the step's description, jobs done, and jobs in all

_LIBRARIES = ("lysite", "numpy", "scipy", "scikit-learn", "lightgbm", "xgboost", "xgboost-cpu", "jax")


def _silently(step: str, done: int, total: int) -> None:
    pass


@dataclass(frozen=True)
class Run:
    """Only the seed affects the result."""

    seed: int = 0
    threads: int | None = None  # None for all cores
    checkpoints: Path | None = None  # a folder in which finished steps are kept, and looked for
    progress: Progress = _silently

    def map(self, step: str, function: Callable[[Item], Result], items: Sequence[Item]) -> list[Result]:
        """Each job runs on one thread, which keeps its arithmetic the same on any number of cores."""
        if not items:
            return []
        self.progress(step, 0, len(items))
        executor = ThreadPoolExecutor(self.threads or available_cores(), thread_name_prefix="lysite")
        try:
            with threadpool_limits(1):
                futures = [submit(executor, function, item) for item in items]
                for done, future in enumerate(_as_completed(futures), start=1):
                    future.result()
                    self.progress(step, done, len(items))
        finally:
            executor.shutdown(wait=False, cancel_futures=True)
        return [future.result() for future in futures]

    def remember(self, inputs: object, compute: Callable[[], Arrays]) -> Arrays:
        """The result of `compute`, from a checkpoint if one was made from the same inputs."""
        if self.checkpoints is None:
            return compute()
        path = self.checkpoints / f"{digest((inputs, self.seed, library_versions()))}.npz"
        # A checkpoint that a crash left damaged is simply made again.
        with (
            suppress(OSError, ValueError, EOFError, zipfile.BadZipFile),
            path.open("rb") as stream,
            np.load(stream, allow_pickle=False) as stored,
        ):
            return dict(stored)
        arrays = compute()
        try:
            self.checkpoints.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise OutputError(f"Cannot keep checkpoints in {self.checkpoints}: {error.strerror}.") from error
        with whole_file(path) as output:
            np.savez(output, allow_pickle=False, **arrays)
        return arrays


def _as_completed(futures: "Sequence[Future[Result]]") -> "Iterator[Future[Result]]":
    """Unlike the standard library's, it notices Ctrl-C and cancellation while it waits."""
    finished: SimpleQueue[Future[Result]] = SimpleQueue()
    for future in futures:
        future.add_done_callback(finished.put)
    left = len(futures)
    while left:
        current_cancellation().check()
        with suppress(Empty):
            yield finished.get(timeout=LONGEST_WAIT)
            left -= 1


@cache
def library_versions() -> dict[str, str]:
    versions = {}
    for name in _LIBRARIES:
        with suppress(metadata.PackageNotFoundError):
            versions[name] = metadata.version(name)
    return versions


def digest(value: object) -> str:
    """A hash of content: of arrays, dataclasses, containers and plain values. A function counts by name.

    >>> digest({"a": np.arange(3)}) == digest({"a": np.array([0, 1, 2])}) != digest({"a": np.arange(4)})
    True
    """
    if isinstance(value, np.ndarray):
        hashed = hashlib.sha256(f"{value.dtype}{value.shape}".encode())
        hashed.update(np.ascontiguousarray(value.T).data)
        return hashed.hexdigest()
    if dataclasses.is_dataclass(value):
        text = type(value).__name__ + digest([getattr(value, f.name) for f in dataclasses.fields(value)])
    elif isinstance(value, Mapping):
        text = digest(sorted(value.items()))
    elif isinstance(value, list | tuple):
        text = " ".join(map(digest, value))
    else:
        text = getattr(value, "__qualname__", None) or repr(value)
    return hashlib.sha256(text.encode()).hexdigest()
