"""Surrounds every HTTP request: its scope, the checks on its caller, patience, and its errors."""

import asyncio
import time
from contextlib import suppress

from starlette.datastructures import Headers, MutableHeaders
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from lysite.errors import SlowClientError
from lysite_services.gateway.handler import Gateway
from lysite_services.gateway.http.callers import CALLER
from lysite_services.gateway.http.errors import error_response
from lysite_services.gateway.limits import Patience
from lysite_services.runtime.probes import PROBES
from lysite_services.runtime.requests import ID_HEADER, Request, request_scope

_SEND_BYTES = 1 << 18


class _Exchange:
    """One request's messages, with a limit on how long the client may keep them waiting."""

    def __init__(self, receive: Receive, send: Send, request: Request, patience: Patience) -> None:
        self._receive = receive
        self._send = send
        self._request = request
        self._patience = patience
        self._has_body = False
        self.replying = False

    async def receive(self) -> Message:
        if self._has_body or self.replying:
            return await self._receive()  # only a disconnection can follow, and there is no hurry for that
        started = time.monotonic()
        try:
            async with asyncio.timeout(self._patience.seconds_for(0)):
                message = await self._receive()
        except TimeoutError:
            raise self._patience.exhausted() from None
        self._patience.spend(time.monotonic() - started, len(message.get("body", b"")))
        self._has_body = not message.get("more_body")
        return message

    async def send(self, message: Message) -> None:
        if message["type"] == "http.response.start":
            self.replying = True
            self._request.code = str(message["status"])
            self._request.failed = message["status"] >= 500
            self._request.refused = message["status"] == 429
            headers = MutableHeaders(scope=message)
            headers[ID_HEADER] = self._request.id
            headers["X-Content-Type-Options"] = "nosniff"
        body = message.get("body", b"")
        # The server would buffer a large body whole, where nothing could tell that it is never read.
        last = max(len(body) - 1, 0) // _SEND_BYTES * _SEND_BYTES
        for start in range(0, last, _SEND_BYTES):
            await self._send_in_time(
                {**message, "body": body[start : start + _SEND_BYTES], "more_body": True}
            )
        await self._send_in_time({**message, "body": body[last:]} if last else message)

    async def _send_in_time(self, message: Message) -> None:
        size, started = len(message.get("body", b"")), time.monotonic()
        try:
            async with asyncio.timeout(self._patience.seconds_for(size)):
                await self._send(message)
        except TimeoutError:
            raise self._patience.exhausted() from None
        self._patience.spend(time.monotonic() - started, size)


class RequestMiddleware:
    def __init__(self, app: ASGIApp, gateway: Gateway) -> None:
        self._app = app
        self._gateway = gateway

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        headers = Headers(scope=scope)
        with request_scope("http", headers) as request:
            request.routine = scope["path"] in PROBES
            exchange = _Exchange(receive, send, request, Patience(self._gateway.own_settings))
            try:
                self._gateway.access.check_origin(headers.get("host", ""), headers.get("origin"))
                if scope["path"].removeprefix(scope.get("root_path", "")).startswith("/v1/"):
                    scope[CALLER] = self._gateway.access.identify(headers.get("authorization"))
                await self._app(scope, exchange.receive, exchange.send)
            except Exception as error:
                request.cancellation.cancel()
                response = error_response(error)
                if exchange.replying:
                    # Returning with the body unfinished makes the server break the connection.
                    request.code, request.failed = str(response.status_code), response.status_code >= 500
                else:
                    with suppress(SlowClientError):
                        await response(scope, exchange.receive, exchange.send)
            finally:
                route = scope.get("route")
                if scope["method"] in (getattr(route, "methods", None) or ()):
                    request.method = f"{scope['method']} {getattr(route, 'path', '')}"
                request.failed &= not request.routine  # not being ready yet is no fault
        return None
