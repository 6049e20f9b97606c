"""Calls to another service: spread over its replicas, repeated when one fails, and ended with the request."""

import logging
import random
import threading
import time
from collections.abc import Callable
from typing import Any, Generic, TypeVar

import grpc
from grpc_status import rpc_status

from lysite.concurrency import Cancellation, current_cancellation
from lysite.errors import AuthenticationError, CancelledError, LysiteError, OverloadedError, UnavailableError
from lysite.remote.grpc_errors import from_rpc_error
from lysite_services.runtime import metrics
from lysite_services.runtime.addresses import Address, join_address, parse_addresses, resolve
from lysite_services.runtime.interceptor import bearer
from lysite_services.runtime.requests import onward_headers
from lysite_services.runtime.settings import Settings
from lysite_services.runtime.wire import LARGEST_MESSAGE

Stub = TypeVar("Stub")
Reply = TypeVar("Reply")
Method = Callable[[Stub], "grpc.UnaryUnaryMultiCallable[Any, Reply]"]

log = logging.getLogger(__name__)

_FIRST_PAUSE, _LONGEST_PAUSE = 0.02, 0.5
_LOOK_UP_PAUSE = 0.2  # however many calls fail, DNS gets only a few queries a second
_OPTIONS = {
    "grpc.lb_policy_name": "round_robin",  # over the replicas that are connected
    "grpc.enable_http_proxy": 0,
    "grpc.max_receive_message_length": LARGEST_MESSAGE,
    "grpc.initial_reconnect_backoff_ms": 100,
    "grpc.max_reconnect_backoff_ms": 1_000,
    # Pings end a call to a replica whose machine has gone, which would otherwise wait for ever.
    "grpc.keepalive_time_ms": 10_000,
    "grpc.keepalive_timeout_ms": 10_000,
    "grpc.http2.ping_timeout_ms": 10_000,
    "grpc.http2.max_pings_without_data": 0,
}
# How gRPC itself ends a call whose replica is down, is shutting down, or dies partway.
_BROKEN = {grpc.StatusCode[name] for name in ("UNAVAILABLE", "CANCELLED", "UNKNOWN", "INTERNAL")}


class _NoAnswer(Exception):
    """Another replica, or the same one later, may give one."""


class Replicas(Generic[Stub]):
    """`addresses` is HOST:PORT, or several with commas between; every IP address of each host is a replica.

    Names are resolved here, on a timer. gRPC's own resolver looks again only when a connection ends, so it
    would miss new replicas, and after a failed look-up it backs off for up to two minutes.
    """

    def __init__(
        self, stage: str, addresses: str, make_stub: Callable[[grpc.Channel], Stub], settings: Settings
    ) -> None:
        self.stage = stage
        self._addresses = parse_addresses(addresses)
        self._make_stub = make_stub
        self._settings = settings
        self._headers = {"authorization": bearer(settings.token)} if settings.token else {}
        self._tls = grpc.ssl_channel_credentials(settings.tls_ca.read_bytes()) if settings.tls_ca else None
        self._resolved: dict[str, set[str]] = {host: set() for host, _ in self._addresses}
        self._replicas: set[Address] = set()
        self._stub: Stub | None = None
        self._look_again = threading.Event()
        self._closed = False
        self._refresh()
        threading.Thread(target=self._follow_names, name=f"lysite-resolve-{stage}", daemon=True).start()

    def call(self, method: "Method[Stub, Reply]", request: Any, *, brief: bool = False) -> Reply:
        """Every internal call is safe to repeat.

        A service's own refusal is final, or each hop would multiply the attempts of the next. A `brief` call
        keeps its deadline but is not interrupted, which halves its fixed cost.
        """
        cancellation = current_cancellation()
        give_up, pause = None, _FIRST_PAUSE
        while True:
            try:
                return self._attempt(method, request, cancellation, brief)
            except _NoAnswer as failure:
                give_up = give_up or time.monotonic() + self._settings.retry_seconds
                if time.monotonic() >= give_up:
                    log.warning("No replica answers.", extra={"target": self.stage, "cause": str(failure)})
                    raise UnavailableError(f"Cannot reach the {self.stage} stage.") from None
            metrics.RETRIES.labels(self.stage).inc()
            self._look_again.set()
            time.sleep(pause * random.uniform(0.5, 1))
            pause = min(2 * pause, _LONGEST_PAUSE)

    def close(self) -> None:
        self._closed = True
        self._look_again.set()
        self._stub = None

    def _attempt(
        self, method: "Method[Stub, Reply]", request: Any, cancellation: Cancellation, brief: bool
    ) -> Reply:
        cancellation.check()
        if (stub := self._stub) is None:
            raise _NoAnswer("its name has no address")
        timeout, headers = cancellation.remaining(), tuple((self._headers | onward_headers()).items())
        try:
            if brief:
                return method(stub)(request, timeout, headers)
            return _interruptible_result(method(stub).future(request, timeout, headers), cancellation)
        except grpc.RpcError as error:
            cancellation.check()
            raise self._failure(error) from None

    def _failure(self, call: grpc.RpcError) -> _NoAnswer | LysiteError:
        if rpc_status.from_call(call) is None:
            if call.code() in _BROKEN:
                return _NoAnswer(call.details())
            if call.code() is grpc.StatusCode.RESOURCE_EXHAUSTED:
                return OverloadedError(
                    f"The {self.stage} stage has too many calls in hand; try again shortly."
                )
        error = from_rpc_error(call, f"the {self.stage} stage")
        if isinstance(error, AuthenticationError):  # passed on as it is, it would blame the user's API key
            return UnavailableError(f"The {self.stage} stage refuses this service's LYSITE_TOKEN.")
        return error

    def _follow_names(self) -> None:
        while not self._closed:
            self._look_again.wait(self._settings.resolve_seconds)
            self._look_again.clear()
            if not self._closed:
                self._refresh()
                time.sleep(_LOOK_UP_PAUSE)

    def _refresh(self) -> None:
        # A name that fails to resolve keeps its last addresses, so that an outage of DNS stops nothing.
        self._resolved = {host: resolve(host) or last for host, last in self._resolved.items()}
        replicas = {(ip, port) for host, port in self._addresses for ip in self._resolved[host]}
        # A channel takes one family, and a replica that has both would count twice.
        replicas = {(ip, port) for ip, port in replicas if ":" not in ip} or replicas
        if replicas != self._replicas:
            self._replicas = replicas
            # The old channel closes once its last call ends. Connections that both need are shared.
            self._stub = self._make_stub(self._open_channel(sorted(replicas)))
            log.info("Found replicas.", extra={"target": self.stage, "replicas": len(replicas)})
        metrics.REPLICAS.labels(self.stage).set(len(replicas))

    def _open_channel(self, replicas: list[Address]) -> grpc.Channel:
        family = "ipv6" if ":" in replicas[0][0] else "ipv4"
        target = f"{family}:{','.join(join_address(*replica) for replica in replicas)}"
        name = self._settings.tls_server_name or join_address(*self._addresses[0])
        options = [*_OPTIONS.items(), ("grpc.default_authority", name)]
        if self._tls is None:
            return grpc.insecure_channel(target, options)
        return grpc.secure_channel(target, self._tls, options)


def _interruptible_result(call: "grpc.Future[Reply]", cancellation: Cancellation) -> Reply:
    try:
        with cancellation.interrupting(call.cancel):
            return call.result()
    except grpc.FutureCancelledError:
        raise CancelledError("The work was cancelled.") from None
    finally:
        call.cancel()
