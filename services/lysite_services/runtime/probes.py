"""/healthz, /readyz and /metrics, and a small HTTP server for the roles that serve nothing else."""

import socket
import ssl
import threading
from collections.abc import Callable
from http.server import BaseHTTPRequestHandler
from socketserver import ThreadingTCPServer
from typing import Any, NamedTuple

from prometheus_client import generate_latest
from prometheus_client.exposition import CONTENT_TYPE_PLAIN_0_0_4

from lysite_services.runtime.settings import Settings

PROBES = ("/healthz", "/readyz", "/metrics")
_TEXT = "text/plain; charset=utf-8"


class Probe(NamedTuple):
    status: int
    media_type: str
    body: bytes


def answer_probe(path: str, is_ready: Callable[[], bool]) -> Probe:
    if path == "/healthz":
        return Probe(200, _TEXT, b"alive\n")
    if path == "/readyz":
        return Probe(200, _TEXT, b"ready\n") if is_ready() else Probe(503, _TEXT, b"not ready\n")
    if path == "/metrics":
        return Probe(200, CONTENT_TYPE_PLAIN_0_0_4, generate_latest())
    return Probe(404, _TEXT, f"This port serves only {', '.join(PROBES)}.\n".encode())


class _Handler(BaseHTTPRequestHandler):
    server: "ProbeServer"
    timeout = 10

    def do_GET(self) -> None:
        probe = self.server.answer(self.path.partition("?")[0])
        self.send_response_only(probe.status)
        self.send_header("Content-Type", probe.media_type)
        self.send_header("Content-Length", str(len(probe.body)))
        self.end_headers()
        self.wfile.write(probe.body)

    def log_message(self, *_: Any) -> None:
        pass


class ProbeServer(ThreadingTCPServer):
    """Spares the internal roles the time and memory of a web framework."""

    daemon_threads = True

    def __init__(self, listener: socket.socket, settings: Settings, answer: Callable[[str], Probe]) -> None:
        super().__init__(listener.getsockname(), _Handler, bind_and_activate=False)
        self.answer = answer
        if settings.tls_cert:
            tls = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
            tls.load_cert_chain(settings.tls_cert, settings.tls_key)
            # The handshake then happens on the connection's thread, where a silent peer delays no one.
            listener = tls.wrap_socket(listener, server_side=True, do_handshake_on_connect=False)
        self.socket.close()
        self.socket = listener

    def start(self) -> None:
        threading.Thread(target=self.serve_forever, name="lysite-probes", daemon=True).start()

    def stop(self) -> None:
        self.shutdown()
        self.server_close()

    def handle_error(self, *_: Any) -> None:
        """A prober that hangs up is no news, and a traceback would break the JSON log."""
