"""One user of the services. The client's own retries are off, so that every refusal is seen."""

import io
import threading
import time
import uuid
from collections import deque
from collections.abc import Callable
from functools import partial
from random import Random

import httpx
import polars as pl

import lysite
from benchmarks.endurance.load.cases import Case, Cases
from benchmarks.endurance.load.ledger import Ledger
from lysite.errors import OverloadedError, UnavailableError
from tests.system.cluster import Server

_MEAN_PAUSE_SECONDS = 2.5
_CALL_SECONDS = 90
_MOST_SECONDS_FOR_JOBS = 180  # once the faults are over


class User:
    def __init__(self, number: int, gateway: Server, by_grpc: bool, cases: Cases, ledger: Ledger) -> None:
        url = gateway.grpc_url if by_grpc else gateway.http_url
        self._client = lysite.Client(url, timeout=_CALL_SECONDS, retry_seconds=0)
        self._http = httpx.Client(base_url=gateway.http_url, timeout=_CALL_SECONDS, trust_env=False)
        self._random = Random(number)
        self._cases = cases
        self._ledger = ledger
        self._jobs: deque[tuple[str, Case]] = deque()

    def run(self, stopping: threading.Event) -> None:
        shares = {self.request: 78, self.plain_request: 14, self.stream: 4, self.submit: 4}
        while not stopping.wait(self._random.expovariate(1 / _MEAN_PAUSE_SECONDS)):
            self.attempt(self._random.choices(list(shares), list(shares.values()))[0])
            self.attempt(self._collect)
        self.finish()

    def finish(self) -> None:
        """Waits for the jobs that are still owed."""
        deadline = time.monotonic() + _MOST_SECONDS_FOR_JOBS
        while self._jobs and time.monotonic() < deadline:
            self.attempt(self._collect)
            time.sleep(0.1)
        self._client.close()
        self._http.close()

    def attempt(self, action: Callable[[], None]) -> None:
        try:
            action()
        except Exception as error:
            self._ledger.unclean.append(f"{type(error).__name__}: {error}")

    def request(self) -> None:
        self._ask("requests", self._random.choice(self._cases.small))

    def stream(self) -> None:
        self._ask("streams", self._random.choice(self._cases.large))

    def plain_request(self) -> None:
        """Without lysite's client, to see the statuses and headers that other programs get."""
        case = self._random.choice(self._cases.small)
        self._ledger.compare("requests", self._ledger.persist(partial(self._post, case)), case.expected)

    def submit(self, case: Case | None = None) -> None:
        predictions = [case for case in self._cases.small if case.analysis == "predict"]
        case = case or self._random.choice(self._random.choice([predictions, self._cases.large]))
        key = uuid.uuid4().hex
        submit = partial(self._client.jobs.submit, case.source, sample_id=key, idempotency_key=key)
        job = self._ledger.persist(partial(submit, **case.options))
        self._ledger.accepted[job.id] = key
        self._jobs.append((job.id, case))

    def _ask(self, way: str, case: Case) -> None:
        call = partial(getattr(self._client, case.analysis), case.source, **case.options)
        self._ledger.compare(way, self._ledger.persist(call), case.expected)

    def _collect(self) -> None:
        if not self._jobs:
            return
        job_id, case = self._jobs.popleft()
        if self._ledger.persist(partial(self._client.jobs.status, job_id)).finished:
            rows = self._ledger.persist(partial(self._client.jobs.results, job_id))
            self._ledger.compare("jobs", rows, case.expected)
        else:
            self._jobs.append((job_id, case))

    def _post(self, case: Case) -> pl.DataFrame:
        body = {"fasta" if case.source.startswith(b">") else "table": case.source, **case.options}
        body = {name: value.decode() if isinstance(value, bytes) else value for name, value in body.items()}
        try:
            response = self._http.post(f"/v1/{case.analysis}?format=parquet", json=body)
        except (httpx.NetworkError, httpx.RemoteProtocolError) as error:
            raise UnavailableError("Cannot reach the gateway.") from error
        if response.status_code in (429, 503):
            message, delay = response.json()["error"]["message"], int(response.headers["Retry-After"])
            raise (
                OverloadedError(message, delay) if response.status_code == 429 else UnavailableError(message)
            )
        return pl.read_parquet(io.BytesIO(response.raise_for_status().content))
