"""A gateway in this process, on real loopback sockets."""

import socket
import threading
from contextlib import contextmanager
from dataclasses import dataclass

import grpc
import httpx

from lysite.concurrency import current_cancellation
from lysite.v1.prediction_pb2_grpc import PredictionServiceStub, add_PredictionServiceServicer_to_server
from lysite_services.gateway.handler import Gateway
from lysite_services.gateway.http.app import create_app
from lysite_services.gateway.rpc.prediction import PredictionServicer
from lysite_services.gateway.settings import GatewaySettings
from lysite_services.runtime.host import ALL_IN_ONE, Host
from lysite_services.runtime.settings import Settings
from tests.support import random_protein, wait_until
from tests.system.cluster import spare_port

PROTEIN = random_protein(400, seed=1)
FASTA = f">one OS=Escherichia coli\n{PROTEIN}\n"
BODY = {"fasta": FASTA, "model": "tiny"}


def proteome(proteins):
    """About 200 proteins make a batch."""
    return "".join(f">p{number} OS=Escherichia coli\n{PROTEIN}\n" for number in range(proteins))


class WatchedAggregator:
    """The real one, which counts its batches and can be made to hang or fail from some batch on."""

    def __init__(self, real):
        self._real = real
        self.reset()

    def __getattr__(self, name):
        return getattr(self._real, name)

    def reset(self):
        self.batches = 0
        self.hung = 0
        self.cancelled = threading.Event()
        self.released = threading.Event()
        self._trouble = None

    def fail(self, error, after=0):
        def trouble():
            raise error

        self._trouble = (self.batches + after, trouble)

    def hang(self, after=0):
        def trouble():
            cancellation = current_cancellation()
            self.hung += 1
            with cancellation.interrupting(self.cancelled.set):
                wait_until(lambda: self.released.is_set() or self.cancelled.is_set(), "the test to go on")
            cancellation.check()

        self._trouble = (self.batches + after, trouble)

    def score(self, *arguments):
        self.batches += 1
        if self._trouble and self.batches > self._trouble[0]:
            self._trouble[1]()
        return self._real.score(*arguments)


@dataclass
class Served:
    gateway: Gateway
    aggregator: WatchedAggregator
    http: httpx.Client
    stub: PredictionServiceStub

    def url(self, scheme):
        settings = self.gateway.settings
        return (
            f"{scheme}://127.0.0.1:{settings.grpc_port if scheme.startswith('grpc') else settings.http_port}"
        )

    def send_raw(self, path, body, length=None):
        """An open socket on which a JSON request has been sent, or begun."""
        connection = socket.socket()
        connection.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 4096)
        connection.settimeout(120)
        connection.connect(("127.0.0.1", self.gateway.settings.http_port))
        head = f"POST {path} HTTP/1.1\r\nHost: localhost\r\nContent-Type: application/json\r\n"
        connection.sendall(f"{head}Content-Length: {length or len(body)}\r\n\r\n".encode() + body)
        return connection

    def wait_until_idle(self):
        slots = (self.gateway.requests, self.gateway.streams)
        wait_until(lambda: not any(each.taken for each in slots), "every slot to be free")


@contextmanager
def serving(model_dir, **options):
    """`options` are fields of either group of settings."""
    own = {name: options.pop(name) for name in GatewaySettings.model_fields if name in options}
    ports = {"http_port": spare_port(), "grpc_port": spare_port()}
    settings = Settings(model_dir=model_dir, threads=1, drain_timeout=1, **ports, **options)
    host = Host(settings, ALL_IN_ONE)  # not entered, which would take over the process's logging
    try:
        aggregator = WatchedAggregator(host.aggregator)
        gateway = Gateway(aggregator, settings, GatewaySettings(**own), exposed=False, batches_in_flight=1)
        host.serve_grpc(add_PredictionServiceServicer_to_server, PredictionServicer(gateway), public=True)
        host.serve_http(create_app(gateway, host.probe))
        host.start()
        with (
            httpx.Client(base_url=f"http://127.0.0.1:{settings.http_port}", timeout=120) as http,
            grpc.insecure_channel(f"127.0.0.1:{settings.grpc_port}") as channel,
        ):
            yield Served(gateway, aggregator, http, PredictionServiceStub(channel))
    finally:
        host.__exit__()


def refusal(response):
    error = response.json()["error"]
    assert error["code"] == response.status_code
    return response.status_code, error["message"]
