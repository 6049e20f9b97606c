"""What every gRPC call goes through: the token, the request's scope, and the table of errors."""

import hmac
import logging
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from typing import Any

import grpc
from pydantic import SecretStr

from lysite.errors import AuthenticationError, CancelledError, DeadlineError, OverloadedError
from lysite.remote.grpc_errors import to_grpc_status
from lysite.remote.statuses import Failure
from lysite_services.runtime.requests import ID_HEADER, Request, request_scope
from lysite_services.runtime.wire import serialise

log = logging.getLogger(__name__)

_NO_DEADLINE = 1e8  # gRPC reports the lack of one as thousands of years

_HANDLERS: dict[tuple[bool, bool], tuple[str, Callable[..., Any]]] = {
    (False, False): ("unary_unary", grpc.unary_unary_rpc_method_handler),
    (False, True): ("unary_stream", grpc.unary_stream_rpc_method_handler),
    (True, False): ("stream_unary", grpc.stream_unary_rpc_method_handler),
    (True, True): ("stream_stream", grpc.stream_stream_rpc_method_handler),
}


def bearer(token: SecretStr) -> str:
    return f"Bearer {token.get_secret_value()}"


class Interceptor(grpc.ServerInterceptor):
    """Leaves alone whatever is not among `services`, so that health and reflection need no token."""

    def __init__(self, services: Collection[str], public: bool, token: SecretStr | None) -> None:
        self._services = services
        self._public = public
        self._authorization = bearer(token).encode() if token else None

    def intercept_service(self, continuation: Any, details: grpc.HandlerCallDetails) -> Any:
        handler = continuation(details)
        method = details.method.removeprefix("/")
        if handler is None or method.partition("/")[0] not in self._services:
            return handler
        headers = {name: value for name, value in details.invocation_metadata if isinstance(value, str)}
        if self._authorization and not hmac.compare_digest(
            headers.get("authorization", "").encode(), self._authorization
        ):
            # As a stream, the call is refused before its message is parsed.
            handler = grpc.stream_unary_rpc_method_handler(_refuse)
        attribute, make_handler = _HANDLERS[handler.request_streaming, handler.response_streaming]
        behaviour = getattr(handler, attribute)

        def answer(request: Any, context: grpc.ServicerContext) -> Any:
            with self._serving(method, headers, context):
                return behaviour(request, context)

        def stream(request: Any, context: grpc.ServicerContext) -> Iterator[Any]:
            with self._serving(method, headers, context):
                yield from behaviour(request, context)

        wrapped = stream if handler.response_streaming else answer
        return make_handler(wrapped, handler.request_deserializer, serialise)

    @contextmanager
    def _serving(self, method: str, headers: dict[str, str], context: grpc.ServicerContext) -> Iterator[None]:
        remaining = context.time_remaining()
        with request_scope("grpc", headers, remaining if remaining < _NO_DEADLINE else None) as request:
            request.method = method.removeprefix("lysite.v1.")
            request.code = "CANCELLED"  # stays if gRPC drops a stream unfinished
            request.routine = not self._public
            id_trailer = ((ID_HEADER, request.id),)
            context.set_trailing_metadata(id_trailer)
            if not context.add_callback(request.cancellation.cancel):
                request.cancellation.cancel()
            try:
                yield
            except GeneratorExit:
                raise
            except BaseException as error:  # a panic in polars is no Exception, and gRPC would never answer
                status = to_grpc_status(_note_failure(error, request, context))
                context.set_trailing_metadata((*status.trailing_metadata, *id_trailer))
                context.abort(status.code, status.details)
            request.code = "OK"


def _refuse(requests: Any, context: grpc.ServicerContext) -> None:
    raise AuthenticationError("This internal service needs the shared token.")


def _note_failure(error: BaseException, request: Request, context: grpc.ServicerContext) -> BaseException:
    if isinstance(error, grpc.RpcError) and not context.is_active():  # from reading a stream that has ended
        late = request.cancellation.remaining() == 0
        error = DeadlineError("The deadline passed.") if late else CancelledError("The caller hung up.")
    failure = Failure.of(error)
    request.code = failure.code_name
    # The caller sets the deadline, so passing it is not counted against the server.
    request.failed = failure.kind.http_status >= 500 and not isinstance(error, DeadlineError)
    request.refused = isinstance(error, OverloadedError)
    if failure.unexpected:
        log.error("A call failed unexpectedly.", exc_info=error)
    return error
