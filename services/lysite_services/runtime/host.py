"""One server process: what its roles share, and their life from start to drain."""

import logging
import ssl
import threading
import time
from collections.abc import Callable, Collection
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing
from functools import cached_property
from typing import TYPE_CHECKING, Any, Protocol, Self

import grpc

from lysite.errors import SetupError
from lysite.models.bundle import Bundle
from lysite.models.store import ModelStore
from lysite.pipeline.stages import Aggregator
from lysite_services.runtime import metrics
from lysite_services.runtime.addresses import join_address, listen
from lysite_services.runtime.bundles import FindBundle
from lysite_services.runtime.grpc_server import AddServicer, GrpcServer
from lysite_services.runtime.logs import logging_json
from lysite_services.runtime.probes import Probe, ProbeServer, answer_probe
from lysite_services.runtime.replicas import Replicas, Stub
from lysite_services.runtime.settings import Settings
from lysite_services.runtime.tracing import exporting_traces

if TYPE_CHECKING:
    from sqlalchemy import Engine

ALL_IN_ONE = "all"

log = logging.getLogger(__name__)


class _Server(Protocol):
    def start(self) -> None: ...

    def stop(self) -> None: ...


class Host:
    """Inside its `with` block, roles add their parts and then `start` opens the ports. Leaving it drains."""

    def __init__(self, settings: Settings, role: str, kinds: Collection[str] = ()) -> None:
        self.settings = settings
        self.role = role
        self.kinds = kinds  # of classifier
        self.stack = ExitStack()  # closed once the servers have drained
        self.draining = threading.Event()
        self.store = ModelStore(settings.model_dir, self.fetch_bundle)
        self._bundle_sources: list[FindBundle] = []
        self._warm_ups: list[Callable[[], object]] = []
        self._conditions: list[Callable[[], bool]] = []
        self._is_warm = False
        self._app: Any = None
        self._grpc: GrpcServer | None = None
        self._running: list[_Server] = []

    def __enter__(self) -> Self:
        _check_certificates(self.settings)
        self.stack.enter_context(logging_json(self.role, self.settings.log_level))
        self.stack.enter_context(exporting_traces(self.role))
        self._report_readiness(False)
        return self

    def __exit__(self, *_: object) -> None:
        with self.stack:
            self._drain()

    @cached_property
    def aggregator(self) -> Aggregator:
        """In this process for the all-in-one server and the aggregator role, and otherwise remote."""
        from lysite_services.aggregator.opening import open_aggregator  # which is itself built on a host

        return open_aggregator(self)

    @property
    def batches_in_flight(self) -> int:
        """How many batches of one stream or job keep the stages busy."""
        return self.settings.threads if self.role == ALL_IN_ONE else self.settings.batches_in_flight

    @cached_property
    def database(self) -> "Engine":
        from lysite.storage.database import default_url, open_database  # most roles do without SQLAlchemy

        url = self.settings.database_url
        engine = open_database(url.get_secret_value() if url else default_url(self.settings.data_dir))
        self.stack.callback(engine.dispose)
        return engine

    def connect(
        self, stage: str, addresses: str, make_stub: Callable[[grpc.Channel], Stub]
    ) -> Replicas[Stub]:
        return self.stack.enter_context(closing(Replicas(stage, addresses, make_stub, self.settings)))

    def fetch_bundles_with(self, source: FindBundle) -> None:
        """`source` is asked for a hash that no stage knows."""
        self._bundle_sources.append(source)

    def fetch_bundle(self, model: str) -> Bundle | None:
        return next(filter(None, (source(model) for source in self._bundle_sources)), None)

    def held_bundle(self, model: str) -> Bundle:
        return self.store.get(model).bundle

    def serve_grpc(self, add_servicer: AddServicer, servicer: object, public: bool = False) -> None:
        """An internal servicer is behind the shared token. A public one checks its callers itself."""
        self._grpc = self._grpc or GrpcServer(self.settings, public)
        self._grpc.add(add_servicer, servicer)

    def serve_http(self, app: Any) -> None:
        """The ASGI application must answer `PROBES` with `probe`."""
        self._app = app

    def warm(self, warm_up: Callable[[], object]) -> None:
        """Run this after the ports open, and before the process reports ready."""
        self._warm_ups.append(warm_up)

    def ready_when(self, condition: Callable[[], bool]) -> None:
        self._conditions.append(condition)

    def is_ready(self) -> bool:
        return self._is_warm and not self.draining.is_set() and all(holds() for holds in self._conditions)

    def probe(self, path: str) -> Probe:
        return answer_probe(path, self.is_ready)

    def start(self, own_http: bool = True) -> None:
        """Returns once the process is warm. Without `own_http`, another program serves the application."""
        for server in filter(None, [self._http_server() if own_http else None, self._grpc]):
            server.start()
            self._running.append(server)
        for warm_up in self._warm_ups:
            warm_up()
        self._is_warm = True
        self._report_readiness(True)
        urls = {"http": self._url("http", self.settings.http_port)} if own_http else {}
        urls |= {"grpc": self._url("grpc", self.settings.grpc_port)} if self._grpc else {}
        log.info("Ready.", extra=urls)

    def _url(self, protocol: str, port: int) -> str:
        return f"{protocol}{'s' if self.settings.tls_cert else ''}://{join_address(self.settings.host, port)}"

    def _http_server(self) -> _Server:
        listener = self.stack.enter_context(listen(self.settings.host, self.settings.http_port))
        if self._app is not None:
            from lysite_services.runtime.web_server import WebServer  # loads uvicorn

            return WebServer(listener, self.settings, self._app)
        return ProbeServer(listener, self.settings, self.probe)

    def _report_readiness(self, ready: bool) -> None:
        metrics.READY.labels(self.role).set(ready)
        if self._grpc:
            self._grpc.report_health(ready)

    def _drain(self) -> None:
        self.draining.set()
        self._report_readiness(False)
        if self._is_warm:
            log.info("Draining.")
            time.sleep(self.settings.drain_delay)  # for load balancers to stop sending
        # Probes are answered to the last, or a liveness check could kill the process as it drains.
        running, self._running = self._running, []
        probes = [server for server in running if isinstance(server, ProbeServer)]
        with ThreadPoolExecutor() as together:
            list(together.map(lambda server: server.stop(), set(running) - set(probes)))
        for server in probes:
            server.stop()


def _check_certificates(settings: Settings) -> None:
    """gRPC reports a bad file only as a failure to bind or to connect."""
    try:
        if settings.tls_cert:
            # The empty password makes an encrypted key an error, not a prompt.
            ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER).load_cert_chain(settings.tls_cert, settings.tls_key, "")
        if settings.tls_ca:
            ssl.create_default_context(cafile=settings.tls_ca)
    except OSError as error:
        raise SetupError(
            "LYSITE_TLS_CERT, LYSITE_TLS_KEY and LYSITE_TLS_CA must name readable PEM files, "
            f"the key unencrypted and matching the certificate: {error}."
        ) from error
