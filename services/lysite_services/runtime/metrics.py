"""The Prometheus metrics that roles share. No label takes its value from a caller's text."""

import time
from collections.abc import Iterator
from contextlib import contextmanager

from opentelemetry.trace import StatusCode
from prometheus_client import Counter, Gauge, Histogram, disable_created_metrics

from lysite.errors import LysiteError
from lysite_services.runtime.tracing import span

_SECONDS = (0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 10, 60, 600)
_STAGE = ("stage", "kind", "model")

disable_created_metrics()  # they would double the series, and nothing reads them

READY = Gauge("lysite_ready", "1 while the process is warm and not draining.", ["role"])

REQUESTS = Counter("lysite_requests", "Requests answered.", ["transport", "method", "code"])
REQUEST_FAILURES = Counter(
    "lysite_request_failures", "Requests that failed through no fault of the caller.", ["transport", "method"]
)
# By gRPC, the code alone does not tell these from requests that are too large.
REQUESTS_REFUSED = Counter("lysite_requests_refused", "Requests refused for overload, with a time to retry.")
REQUEST_SECONDS = Histogram(
    "lysite_request_seconds", "Time to answer a request.", ["transport", "method"], buckets=_SECONDS
)
IN_FLIGHT = Gauge("lysite_requests_in_flight", "Requests being answered.", ["transport"])

STAGE_SECONDS = Histogram("lysite_stage_seconds", "Time for a batch in a stage.", _STAGE, buckets=_SECONDS)
STAGE_SITES = Counter("lysite_stage_sites", "Sites that a stage has finished.", _STAGE)
STAGE_ERRORS = Counter("lysite_stage_errors", "Batches that failed in a stage.", [*_STAGE, "error"])

BATCHES_QUEUED = Gauge("lysite_batches_queued", "Batches waiting for their turn.", ["stage", "lane"])
BATCHES_RUNNING = Gauge("lysite_batches_running", "Batches being worked on.", ["stage", "lane"])
BATCHES_REFUSED = Counter("lysite_batches_refused", "Batches that met a full queue.", ["stage", "lane"])
RETRIES = Counter("lysite_retries", "Calls to another service that were repeated.", ["target"])
REPLICAS = Gauge("lysite_replicas", "Addresses known for another service.", ["target"])


@contextmanager
def measuring(stage: str, model: str, sites: int, kind: str = "") -> Iterator[None]:
    """Time, count and trace one batch in one stage."""
    labels = (stage, kind, model)
    started = time.perf_counter()
    with span(f"{stage} {kind}".strip()) as step:
        step.set_attributes({"lysite.model": model, "lysite.sites": sites})
        try:
            yield
        except Exception as error:
            name = type(error).__name__ if isinstance(error, LysiteError) else "unexpected"
            STAGE_ERRORS.labels(*labels, name).inc()
            step.set_status(StatusCode.ERROR, name)
            raise
        else:
            STAGE_SITES.labels(*labels).inc(sites)
        finally:
            STAGE_SECONDS.labels(*labels).observe(time.perf_counter() - started)
