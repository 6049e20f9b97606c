"""How a failure looks over HTTP."""

import logging
import math

from fastapi.exceptions import RequestValidationError
from pydantic import BaseModel, Field, ValidationError
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect
from starlette.responses import Response

from lysite.errors import AuthenticationError, CancelledError, NotFoundError, SlowClientError, UsageError
from lysite.remote.statuses import KINDS, Failure

log = logging.getLogger(__name__)


class ErrorDetail(BaseModel):
    code: int = Field(description="The HTTP status.")
    status: str = Field(description="The gRPC code.", examples=["RESOURCE_EXHAUSTED"])
    reason: str = Field(description="For programs.", examples=[kind.reason for kind in KINDS])
    message: str = Field(description="For people: what is wrong, and what to do.")


class ErrorReply(BaseModel):
    error: ErrorDetail


def invalid(error: ValidationError | RequestValidationError) -> UsageError:
    """Names the first field that is wrong, without repeating its value."""
    first = error.errors()[0]
    place = first["loc"][1:] if isinstance(error, RequestValidationError) else first["loc"]
    reason = "there is no such option" if first["type"] == "extra_forbidden" else first["msg"]
    reason = reason.removeprefix("Value error, ").removesuffix(".")
    return UsageError(f"{str(place[0])[:100]}: {reason}." if place else f"{reason}.")


def failure_of(error: Exception) -> Failure:
    """Logs what the caller will not be told."""
    if isinstance(error, RequestValidationError):
        error = invalid(error)
    elif isinstance(error, ClientDisconnect):
        error = CancelledError("The client hung up.")
    elif isinstance(error, HTTPException):  # the router's own: no such path, or not by this method
        kind = NotFoundError if error.status_code == 404 else UsageError
        failure = Failure.of(kind(f"{error.detail}. The API is described at /docs."))
        return failure._replace(kind=failure.kind._replace(http_status=error.status_code))
    failure = Failure.of(error)
    if failure.unexpected:
        log.error("A request failed.", exc_info=error)
    return failure


def error_response(error: Exception) -> Response:
    failure = failure_of(error)
    headers = dict(error.headers or {}) if isinstance(error, HTTPException) else {}
    if failure.retry_after is not None:
        headers["Retry-After"] = str(math.ceil(failure.retry_after))
    if isinstance(error, AuthenticationError):
        headers["WWW-Authenticate"] = "Bearer"
    if isinstance(error, SlowClientError):
        headers["Connection"] = "close"
    status = failure.kind.http_status
    message = failure.message.encode(errors="replace").decode()
    detail = ErrorDetail(code=status, status=failure.code_name, reason=failure.kind.reason, message=message)
    return Response(ErrorReply(error=detail).model_dump_json() + "\n", status, headers, "application/json")
