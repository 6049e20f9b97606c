"""Runs an ASGI application on a thread, which leaves signals to the host."""

import math
import socket
import threading
from typing import Any

import uvicorn

from lysite.errors import SetupError
from lysite_services.runtime.settings import Settings

# Longer than the idle time-out of common load balancers, so that they are the ones to close a connection.
_KEEP_ALIVE_SECONDS = 75


class WebServer:
    def __init__(self, listener: socket.socket, settings: Settings, app: Any) -> None:
        config = uvicorn.Config(
            app,
            ssl_certfile=settings.tls_cert,
            ssl_keyfile=settings.tls_key,
            timeout_keep_alive=_KEEP_ALIVE_SECONDS,
            timeout_graceful_shutdown=math.ceil(settings.drain_timeout),
            log_config=None,
            access_log=False,
            server_header=False,
            ws="none",
        )
        self._server = uvicorn.Server(config)
        self._thread = threading.Thread(
            target=self._server.run, args=([listener],), name="lysite-http", daemon=True
        )

    def start(self) -> None:
        self._thread.start()
        while not self._server.started:
            self._thread.join(0.01)
            if not self._thread.is_alive():
                raise SetupError("The HTTP server did not start; the log above says why.")

    def stop(self) -> None:
        """Refuses new connections, and waits for the requests in hand."""
        self._server.should_exit = True
        self._thread.join()
