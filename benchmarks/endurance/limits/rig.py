"""What the checks share: capped servers on their default settings, and the two kinds of verdict."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import httpx

import lysite
from benchmarks.endurance.limits.cap import MemoryCap
from benchmarks.endurance.program import Verdict
from lysite.errors import LimitError, LysiteError, OverloadedError
from lysite.formats.text import Source
from lysite.pipeline.options import Options
from lysite.remote.query import Query
from lysite.remote.statuses import Failure
from tests.bundles import tiny_bundle
from tests.system.cluster import Cluster, Server

# Rows and decompressed bytes can be counted only by reading up to the limit.
SECONDS_TO_READ = 30
TASKS = 10  # of the model `wide`
CHEAP = {"model": "cheap", "species": "ecoli"}
WIDE = {"model": "wide", "species": "ecoli"}


@dataclass(frozen=True)
class Rig:
    folder: Path
    cap: MemoryCap

    def install_models(self) -> None:
        """Logistic regressions, which make 100 million rows affordable."""
        (models := self.folder / "models").mkdir()
        tiny_bundle().save(models / "cheap.lysite")
        tiny_bundle(tasks=[(f"kind_{n}", "ecoli") for n in range(TASKS)]).save(models / "wide.lysite")

    @contextmanager
    def cluster(self, name: str, **settings: Any) -> Iterator[Cluster]:
        """With an empty database. The threads are fixed, since the queue of searches is on top of them."""
        with Cluster(self.folder / name, model_dir=self.folder / "models", threads=2, **settings) as cluster:
            yield cluster

    @contextmanager
    def server(self, name: str, **settings: Any) -> Iterator[Server]:
        with self.cluster(name, **settings) as cluster:
            yield self.start(cluster.add("all", "all"))

    def start(self, server: Server) -> Server:
        self.cap.hold(server.start().process.pid)
        return server.wait_ready()

    def succeeds(self, check: str, call: Callable[[], int], expected: int, unit: str = "rows") -> Verdict:
        outcome, _, cost = self._run(call)
        seen = f"{outcome:,} {unit}" if isinstance(outcome, int) else repr(outcome)
        return Verdict(check, f"{seen} ({cost})", outcome == expected)

    def refuses(
        self,
        check: str,
        call: Callable[[], object],
        *words: str,
        error: type[LysiteError] = LimitError,
        within: float = 2,
    ) -> Verdict:
        """With this error, in these words, and within so many seconds."""
        outcome, seconds, cost = self._run(call)
        clear = isinstance(outcome, error) and all(word in str(outcome) for word in words)
        retry = f" Retry after {outcome.retry_after:g} s." if isinstance(outcome, OverloadedError) else ""
        seen = f"{type(outcome).__name__}: {outcome}{retry}" if isinstance(outcome, Exception) else "accepted"
        return Verdict(check, f"{seen} ({cost})", clear and seconds <= within)

    def _run(self, call: Callable[[], object]) -> tuple[object, float, str]:
        self.cap.peak = self.cap.resident()
        start = time.monotonic()
        try:
            outcome = call()
        except Exception as error:
            outcome = error
        seconds = time.monotonic() - start
        return outcome, seconds, f"{seconds:.2f} s, {self.cap.peak >> 20} MiB"


def stream(url: str, source: Source, model: str, proteins: Source | None = None) -> int:
    query = Query(model=model, options=Options("ecoli"))
    with lysite.Client(url, retry_seconds=0) as client, client.run(query, source, proteins) as results:
        return sum(len(chunk.rows) for chunk in results.chunks)


def post(server: Server, path: str, **arguments: Any) -> httpx.Response:
    """Without lysite's client, which would turn a request that is too large into a stream."""
    response = httpx.post(server.http_url + path, timeout=600, trust_env=False, verify=False, **arguments)
    if response.is_error:
        body = response.json()["error"]
        delay = int(response.headers["Retry-After"]) if response.status_code == 429 else None
        raise Failure.received(body["message"], body["reason"], retry_after=delay).error()
    return response
