"""What one attempt at a webhook or a mail does, and what becomes of its failures."""

import logging
from typing import Protocol

import sqlalchemy as sa

from lysite.errors import ForbiddenError, NotFoundError
from lysite.remote.job_types import Job
from lysite.remote.statuses import Failure
from lysite_services.jobs import metrics
from lysite_services.jobs.store import tasks
from lysite_services.jobs.store.catalogue import Catalogue
from lysite_services.jobs.store.tasks import Attempt

log = logging.getLogger(__name__)


class Sender(Protocol):
    def send(self, job: Job, target: str) -> None: ...


class Courier:
    """Delivers at least once: a crash between sending and recording it sends the same message again."""

    def __init__(
        self, engine: sa.Engine, catalogue: Catalogue, senders: dict[str, Sender], delays: tuple[float, ...]
    ) -> None:
        self._engine = engine
        self._catalogue = catalogue
        self._senders = senders
        self._delays = delays

    def attempt(self, attempt: Attempt) -> None:
        if (target := tasks.pending_target(self._engine, attempt)) is None:
            return
        try:
            job = self._catalogue.get(attempt.job, owner=None)
        except NotFoundError:
            return
        try:
            self._senders[attempt.kind].send(job, target)
        except Exception as error:
            outcome = self._handle(error, attempt)
            log.warning("delivery %s", outcome, extra={"channel": attempt.kind}, exc_info=error)
        else:
            outcome = "delivered"
            tasks.settle(self._engine, attempt, None)
        metrics.DELIVERIES.labels(attempt.kind, outcome).inc()

    def _handle(self, error: Exception, attempt: Attempt) -> str:
        message = Failure.of(error).message
        if isinstance(error, ForbiddenError) or attempt.number >= len(self._delays):
            tasks.settle(self._engine, attempt, message)
            return "failed"
        tasks.postpone(self._engine, attempt, self._delays[attempt.number], message)
        return "retried"
