"""What goes wrong. Each fault returns once it has been put right."""

import json
import signal
import socket
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import NamedTuple

import grpc
import psycopg

from benchmarks.endurance.load.cases import Cases, fasta
from benchmarks.endurance.load.clients import User
from benchmarks.endurance.load.disk import filled
from lysite.v1.prediction_pb2 import StreamPredictRequest
from lysite.v1.prediction_pb2_grpc import PredictionServiceStub
from tests.storage.postgres import Postgres
from tests.support import wait_until
from tests.system.cluster import Cluster, Server

_OUTAGE_SECONDS = 8  # longer than the services retry by themselves


class Fault(NamedTuple):
    name: str
    cause: Callable[[], object]
    signs: tuple[str, ...]  # words that some refusal must have, or the fault did nothing


@dataclass(frozen=True)
class Faults:
    cluster: Cluster
    postgres: Postgres
    disk: Path
    cases: Cases
    bystanders: list[User]  # they add the calls that a fault must catch in the act

    def schedule(self, kinds: list[str]) -> Iterator[Fault]:
        # These two take the most memory. Were they last, their peak would pass for a leak.
        yield Fault("rush", self.rush, ("streams",))
        yield Fault("slow clients", self.slow_clients, ())
        for name in ("windowing", "evolution", *kinds):
            yield Fault(f"kill {name}", partial(self.kill, name), (name,))
        yield Fault("kill aggregator", partial(self.kill, "aggregator"), ())  # its twin takes the calls
        yield Fault("kill gateway", partial(self.kill, "gateway"), ("Cannot reach",))
        yield Fault("kill jobs", partial(self.kill, "jobs"), ())
        yield Fault("kill PostgreSQL", self.kill_database, ("database",))
        yield Fault("full disk", self.fill_disk, ("database", "disk is full"))
        yield Fault("kill jobs until adoption", self.orphan_jobs, ())

    def kill(self, name: str) -> None:
        self._start_jobs()
        self.cluster[name].kill()
        time.sleep(_OUTAGE_SECONDS)
        self.cluster[name].start().wait_ready()

    def orphan_jobs(self) -> None:
        self._freeze_with_a_job(self.cluster["jobs"])
        self.cluster["jobs"].kill()
        adopted = partial(self.cluster["jobs-2"].metric, "lysite_jobs_adopted_total")
        try:
            _wait_for_more(adopted, adopted(), 1, "the other replica to adopt a job")
        finally:
            self.cluster["jobs"].start().wait_ready()

    def kill_database(self) -> None:
        self._start_jobs()
        self.postgres.kill()
        time.sleep(2 * _OUTAGE_SECONDS)
        self.postgres.start()

    def fill_disk(self) -> None:
        """The database's tables and the gateways' temporary files are both on it."""
        self._start_jobs()
        with ThreadPoolExecutor() as pool, filled(self.disk):
            for user, case in zip(self.bystanders, self.cases.large * 2, strict=False):
                pool.submit(user.attempt, partial(user.submit, case))
            time.sleep(2 * _OUTAGE_SECONDS)

    def rush(self) -> None:
        """More streams at once than a gateway takes."""
        with ThreadPoolExecutor(len(self.bystanders)) as pool:
            for user in self.bystanders:
                pool.submit(user.attempt, user.stream)

    def slow_clients(self) -> None:
        """One stalls in its body, one never reads, and one stalls in a gRPC upload. All must be cut off."""
        gateway = self.cluster["gateway-2"]
        cut_off = partial(gateway.metric, "lysite_requests_total", code="408")
        before, over = cut_off(), threading.Event()
        body = json.dumps({"fasta": fasta(800, 400, 300).decode(), "species": "ecoli"}).encode()

        def upload() -> Iterator[StreamPredictRequest]:
            yield StreamPredictRequest(upload={"input": {"text": ">p\nMK"}})
            over.wait()

        with ExitStack() as stack:
            stack.callback(over.set)
            stack.enter_context(closing(_send(gateway, body[:100], len(body))))
            stack.enter_context(closing(_send(gateway, body, len(body))))
            stub = PredictionServiceStub(stack.enter_context(grpc.insecure_channel(gateway.address)))
            call = stub.StreamPredict(upload(), timeout=90)
            _wait_for_more(cut_off, before, 2, "both HTTP clients to be cut off")
            assert call.code() is grpc.StatusCode.CANCELLED, f"the gRPC upload ended with {call.code()}"

    def _freeze_with_a_job(self, replica: Server) -> None:
        """A job can end between being seen at work and the kill, which would leave nothing to adopt."""
        held = "SELECT 1 FROM dbos.workflow_status WHERE status = 'PENDING' AND executor_id LIKE %s"
        with psycopg.connect(self.cluster.environment["LYSITE_DATABASE_URL"], autocommit=True) as database:
            for _ in range(10):
                self._start_jobs()
                replica.process.send_signal(signal.SIGSTOP)
                time.sleep(0.5)  # for a commit that is on its way
                if database.execute(held, [f"%:{replica.http_port}"]).fetchone():
                    return
                replica.process.send_signal(signal.SIGCONT)
        raise AssertionError("the replica was never caught with a job")

    def _start_jobs(self) -> None:
        """Returns while the first replica of `jobs` is partway through one."""
        scored = partial(self.cluster["jobs"].metric, "lysite_job_rows_total")
        longest = max(self.cases.large, key=lambda case: len(case.expected))
        for user in self.bystanders:
            before, deadline = scored(), time.monotonic() + 3
            user.attempt(partial(user.submit, longest))
            while time.monotonic() < deadline:
                if scored() - before > 2000:
                    return
                time.sleep(0.02)
        raise AssertionError("the replica took none of the jobs")


def _wait_for_more(count: Callable[[], float], before: float, more: int, what: str) -> None:
    wait_until(lambda: time.sleep(1) or count() >= before + more, what, timeout=75)


def _send(gateway: Server, body: bytes, length: int) -> socket.socket:
    connection = socket.socket()
    connection.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 4096)
    connection.connect(("127.0.0.1", gateway.http_port))
    head = f"POST /v1/predict HTTP/1.1\r\nHost: localhost\r\nContent-Length: {length}\r\n"
    connection.sendall(f"{head}Content-Type: application/json\r\n\r\n".encode() + body)
    return connection
