"""What surrounds a request on any transport: its id, trace, cancellation, metrics and log line."""

import logging
import re
import secrets
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass

from opentelemetry.trace import Span, StatusCode

from lysite.concurrency import Cancellation
from lysite_services.runtime import metrics
from lysite_services.runtime.logs import request_id
from lysite_services.runtime.tracing import span, trace_headers

ID_HEADER = "x-request-id"
_ID = re.compile(r"[A-Za-z0-9._:-]{1,64}")

log = logging.getLogger(__name__)


@dataclass
class Request:
    """`method` and `code` become metric labels, so they must come from a fixed set."""

    id: str
    cancellation: Cancellation
    method: str = "unknown"
    code: str = "unknown"
    failed: bool = False  # through no fault of the caller
    refused: bool = False  # for overload
    routine: bool = False  # its success is logged only at the debug level


@contextmanager
def request_scope(
    transport: str, headers: Mapping[str, str], timeout: float | None = None
) -> Iterator[Request]:
    """Header names are in lower case. The block fills in the request's method and outcome."""
    offered = headers.get(ID_HEADER, "")
    request = Request(offered if _ID.fullmatch(offered) else secrets.token_hex(8), Cancellation(timeout))
    started = time.perf_counter()
    token = request_id.set(request.id)
    try:
        with (
            span(transport, headers) as trace,
            request.cancellation.active(),
            metrics.IN_FLIGHT.labels(transport).track_inprogress(),
        ):
            try:
                yield request
            finally:
                _record(request, transport, time.perf_counter() - started, trace)
    finally:
        request_id.reset(token)


def onward_headers() -> dict[str, str]:
    """What ties a call to another service to the current request."""
    current = request_id.get()
    return trace_headers() | ({ID_HEADER: current} if current else {})


def _record(request: Request, transport: str, seconds: float, trace: Span) -> None:
    metrics.REQUESTS.labels(transport, request.method, request.code).inc()
    metrics.REQUEST_SECONDS.labels(transport, request.method).observe(seconds)
    # Adding zero starts the series, without which Prometheus could not see the first failure as a rise.
    metrics.REQUEST_FAILURES.labels(transport, request.method).inc(request.failed)
    if request.refused:
        metrics.REQUESTS_REFUSED.inc()
    trace.update_name(request.method)
    trace.set_attributes({"lysite.request_id": request.id, "lysite.code": request.code})
    if request.failed:
        trace.set_status(StatusCode.ERROR)
    level = logging.WARNING if request.failed else logging.DEBUG if request.routine else logging.INFO
    fields = {"transport": transport, "method": request.method, "code": request.code}
    log.log(level, "request", extra={**fields, "seconds": round(seconds, 4)})
