"""What one attempt at scoring a job does, and what becomes of its failures."""

import logging
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress

import sqlalchemy as sa
from polars.exceptions import PanicException

from lysite.concurrency import Cancellation
from lysite.errors import CancelledError
from lysite.pipeline.stages import Aggregator
from lysite.remote.statuses import Failure
from lysite_services.jobs import metrics
from lysite_services.jobs.scoring import score_job
from lysite_services.jobs.store import tasks
from lysite_services.jobs.store.checkpoints import Claim, claim_job, lost_claims
from lysite_services.jobs.store.tasks import Attempt

_LONGEST_PAUSE_SECONDS = 15

log = logging.getLogger(__name__)


class Scorer:
    """A job fails only for a cause that would recur. After any other it waits, for as long as it takes."""

    def __init__(self, engine: sa.Engine, aggregator: Aggregator, threads: int) -> None:
        self._engine = engine
        self._aggregator = aggregator
        self._threads = threads
        self._running: dict[Claim, Cancellation] = {}
        self._stopping = threading.Event()

    def attempt(self, attempt: Attempt) -> None:
        if self._stopping.is_set() or (claim := claim_job(self._engine, attempt.job)) is None:
            return
        with self._watching(claim) as cancellation:
            try:
                claim.succeed(score_job(claim, self._aggregator, self._threads))
            except (Exception, PanicException) as error:
                if not cancellation.cancelled:
                    self._handle(error, claim, attempt)
                return
        metrics.FINISHED.labels("succeeded").inc()
        metrics.DURATION.observe(time.time() - claim.created_at)
        log.info("job succeeded")

    def interrupt_unwanted(self) -> None:
        """A job that was cancelled or deleted may be hours from its next checkpoint, in PSI-BLAST."""
        if running := dict(self._running):
            for claim in lost_claims(self._engine, running):
                running[claim].cancel()

    def stop(self) -> None:
        self._stopping.set()
        for cancellation in list(self._running.values()):
            cancellation.cancel()

    def _handle(self, error: BaseException, claim: Claim, attempt: Attempt) -> None:
        if isinstance(error, CancelledError) and lost_claims(self._engine, [claim]):
            return
        failure = Failure.of(error)
        message = failure.message.replace("\0", "")  # which PostgreSQL's text cannot hold
        # Any other cancellation comes from a stage that is shutting down.
        if failure.kind.retryable or isinstance(error, CancelledError):
            pause = min(0.5 * 2 ** min(attempt.number, 10), _LONGEST_PAUSE_SECONDS)
            metrics.RETRIES.inc()
            log.warning("job put off", extra={"reason": failure.kind.reason, "seconds": pause})
            tasks.postpone(self._engine, attempt, pause, message)
        else:
            log.warning("job failed", extra={"reason": failure.kind.reason}, exc_info=error)
            with suppress(CancelledError):
                claim.fail(message)
                metrics.FINISHED.labels("failed").inc()

    @contextmanager
    def _watching(self, claim: Claim) -> Iterator[Cancellation]:
        cancellation = self._running[claim] = Cancellation()
        if self._stopping.is_set():
            cancellation.cancel()
        try:
            with cancellation.active():
                yield cancellation
        finally:
            cancellation.cancel()  # ends the pieces still in flight after a failure
            del self._running[claim]
