"""OpenTelemetry spans. They go nowhere, and cost next to nothing, until an endpoint is configured."""

import os
from collections.abc import Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager

from opentelemetry import trace
from opentelemetry.trace.propagation.tracecontext import TraceContextTextMapPropagator

from lysite import __version__

_ENDPOINT_VARIABLES = ("OTEL_EXPORTER_OTLP_ENDPOINT", "OTEL_EXPORTER_OTLP_TRACES_ENDPOINT")

_tracer = trace.get_tracer("lysite", __version__)
_propagator = TraceContextTextMapPropagator()


def span(name: str, headers: Mapping[str, str] | None = None) -> AbstractContextManager[trace.Span]:
    """A step of this process or, given the headers that it came with, a request."""
    return _tracer.start_as_current_span(
        name,
        None if headers is None else _propagator.extract(headers),
        trace.SpanKind.INTERNAL if headers is None else trace.SpanKind.SERVER,
        # An exception's text may quote a sequence.
        record_exception=False,
        set_status_on_exception=False,
    )


def trace_headers() -> dict[str, str]:
    """What makes the next service's spans children of the current one."""
    headers: dict[str, str] = {}
    _propagator.inject(headers)
    return headers


@contextmanager
def exporting_traces(role: str) -> Iterator[None]:
    """Send spans by OTLP over HTTP, if OpenTelemetry's own variables name an endpoint."""
    if not any(map(os.environ.get, _ENDPOINT_VARIABLES)):
        yield
        return
    from opentelemetry.exporter.otlp.proto.http.trace_exporter import OTLPSpanExporter
    from opentelemetry.sdk.resources import Resource
    from opentelemetry.sdk.trace import TracerProvider
    from opentelemetry.sdk.trace.export import BatchSpanProcessor

    name = os.environ.get("OTEL_SERVICE_NAME") or f"lysite-{role}"
    provider = TracerProvider(
        resource=Resource.create({"service.name": name, "service.version": __version__})
    )
    provider.add_span_processor(BatchSpanProcessor(OTLPSpanExporter()))
    trace.set_tracer_provider(provider)
    try:
        yield
    finally:
        provider.shutdown()
