"""A process's gRPC server, with health and reflection."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import grpc
from grpc_health.v1 import health, health_pb2, health_pb2_grpc
from grpc_reflection.v1alpha import reflection

from lysite.errors import SetupError
from lysite_services.runtime.addresses import join_address
from lysite_services.runtime.interceptor import Interceptor
from lysite_services.runtime.settings import Settings
from lysite_services.runtime.wire import LARGEST_MESSAGE

AddServicer = Callable[[Any, Any], None]

_ENVELOPE_BYTES = 64 << 10
_LARGEST_OPTION = (1 << 31) - 1  # gRPC keeps it in a C int
_SPARE_CALLS = 16
_OPTIONS = {
    "grpc.so_reuseport": 0,  # or a second server would quietly share a port that is in use
    "grpc.keepalive_time_ms": 60_000,  # stops the work of a caller that vanished without a word
    "grpc.http2.min_ping_interval_without_data_ms": 5_000,
}


class _NameRecorder:
    """Stands in for a server, to learn what service a generated `add_..._to_server` registers."""

    name = ""

    def add_generic_rpc_handlers(self, handlers: Any) -> None:
        self.name = handlers[0].service_name()

    def add_registered_method_handlers(self, *_: Any) -> None:
        pass


class GrpcServer:
    def __init__(self, settings: Settings, public: bool) -> None:
        if not (public or settings.on_loopback or settings.token):
            raise SetupError(
                f"An internal service on {settings.host} needs a shared token: "
                "set LYSITE_TOKEN to the same secret for every role."
            )
        self._settings = settings
        self._services: list[str] = []
        # More threads than the queues can hold, so that those refuse first, with a time to retry.
        threads = 4 * (settings.max_in_flight + (_SPARE_CALLS if public else settings.max_queued_batches))
        # Past the limit, so that most requests that are over it get the gateway's advice, not gRPC's refusal.
        largest = 2 * settings.max_request_bytes + _ENVELOPE_BYTES if public else LARGEST_MESSAGE
        self._server = grpc.server(
            ThreadPoolExecutor(threads, thread_name_prefix="lysite-grpc"),
            interceptors=[Interceptor(self._services, public, None if public else settings.token)],
            options=[*_OPTIONS.items(), ("grpc.max_receive_message_length", min(largest, _LARGEST_OPTION))],
            maximum_concurrent_rpcs=threads,
        )
        self._health = health.HealthServicer()
        health_pb2_grpc.add_HealthServicer_to_server(self._health, self._server)

    def add(self, add_servicer: AddServicer, servicer: object) -> None:
        recorder = _NameRecorder()
        add_servicer(servicer, recorder)
        add_servicer(servicer, self._server)
        self._services.append(recorder.name)

    def start(self) -> None:
        names = [*self._services, health.SERVICE_NAME, reflection.SERVICE_NAME]
        reflection.enable_server_reflection(names, self._server)
        self.report_health(serving=False)
        self._bind()
        self._server.start()

    def report_health(self, serving: bool) -> None:
        statuses = health_pb2.HealthCheckResponse
        for service in ["", *self._services]:
            self._health.set(service, statuses.SERVING if serving else statuses.NOT_SERVING)

    def stop(self) -> None:
        """Refuses new calls, and waits for those in hand."""
        self._server.stop(self._settings.drain_timeout).wait()

    def _bind(self) -> None:
        settings = self._settings
        address = join_address(settings.host, settings.grpc_port)
        try:
            if settings.tls_cert and settings.tls_key:
                pair = (settings.tls_key.read_bytes(), settings.tls_cert.read_bytes())
                self._server.add_secure_port(address, grpc.ssl_server_credentials([pair]))
            else:
                self._server.add_insecure_port(address)
        except RuntimeError as error:
            raise SetupError(
                f"Cannot listen for gRPC on {address}. If the port is in use, change --grpc-port."
            ) from error
