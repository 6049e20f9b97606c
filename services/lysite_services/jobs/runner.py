"""The loop of the jobs role: hands due tasks to DBOS, and does the housekeeping."""

import logging
import threading
import time
from collections.abc import Callable

import sqlalchemy as sa

from lysite.pipeline.stages import Aggregator
from lysite.remote.job_types import STATES
from lysite_services.jobs import metrics
from lysite_services.jobs.attempts import Scorer
from lysite_services.jobs.courier import Courier, Sender
from lysite_services.jobs.settings import JobSettings
from lysite_services.jobs.store import runners, tasks
from lysite_services.jobs.store.bundles import release_bundles
from lysite_services.jobs.store.catalogue import Catalogue
from lysite_services.jobs.store.tasks import Attempt
from lysite_services.jobs.workflows import MOST_CRASHES, Workflows

_TICK_SECONDS = 0.2
_SECONDS_AFTER_FAILURE = 1
_SWEEPS_BEFORE_ADOPTION = 6
_MOST_SECONDS_BETWEEN_SWEEPS = 5

log = logging.getLogger(__name__)


class Runner:
    def __init__(
        self,
        engine: sa.Engine,
        aggregator: Aggregator,
        threads: int,
        name: str,
        settings: JobSettings,
        senders: dict[str, Sender],
    ) -> None:
        self._engine = engine
        self._name = name
        self._adopt_seconds = settings.adopt_seconds
        self._catalogue = Catalogue(engine, settings.retention_seconds)
        self._scorer = Scorer(engine, aggregator, threads)
        self._courier = Courier(engine, self._catalogue, senders, settings.delivery_delays)
        self._workflows = Workflows(engine.url, name, settings.job_concurrency, self._perform)

    def run(self, stopping: threading.Event) -> None:
        """Returns once `stopping` is set, leaving unfinished jobs for the next start or another replica."""
        between_sweeps = min(self._adopt_seconds / _SWEEPS_BEFORE_ADOPTION, _MOST_SECONDS_BETWEEN_SWEEPS)
        next_sweep = 0.0
        while not stopping.is_set():
            chores: list[Callable[[], None]] = [self._dispatch, self._scorer.interrupt_unwanted]
            if time.monotonic() >= next_sweep:
                chores += [self._mend, self._catalogue.delete_expired, self._release_bundles, self._measure]
                next_sweep = time.monotonic() + between_sweeps
            # Each is tried even if another fails: on a full disk, deleting expired jobs makes room.
            succeeded = [_try(chore) for chore in chores]
            stopping.wait(_TICK_SECONDS if all(succeeded) else _SECONDS_AFTER_FAILURE)
        self._scorer.stop()
        self._workflows.close()
        _try(lambda: runners.sign_off(self._engine, self._name))

    def _perform(self, attempt: Attempt) -> None:
        (self._scorer if attempt.kind == "score" else self._courier).attempt(attempt)

    def _dispatch(self) -> None:
        self._workflows.dispatch(tasks.due_tasks(self._engine))

    def _mend(self) -> None:
        living = runners.living_runners(self._engine, self._name, self._adopt_seconds)
        self._workflows.mend(living, self._give_up)

    def _give_up(self, attempt: Attempt) -> None:
        cause = f"The server died {MOST_CRASHES} times while working on this; it may need more memory."
        if attempt.kind != "score":
            tasks.settle(self._engine, attempt, cause)
        elif self._catalogue.end(attempt.job, "failed", cause):
            metrics.FINISHED.labels("failed").inc()

    def _release_bundles(self) -> None:
        release_bundles(self._engine, time.time())

    def _measure(self) -> None:
        census = runners.take_census(self._engine)
        for state in STATES:
            metrics.JOBS.labels(state).set(census.by_state.get(state, 0))
        metrics.STORED.set(census.stored_bytes)
        metrics.OLDEST_QUEUED.set(census.oldest_queued_seconds)
        metrics.WAITING.set(census.waiting)


def _try(chore: Callable[[], None]) -> bool:
    try:
        chore()
    except Exception as error:
        log.warning("A chore of the jobs role failed, and will be tried again.", exc_info=error)
        return False
    return True
