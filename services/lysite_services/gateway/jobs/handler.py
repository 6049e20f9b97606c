"""Jobs, as one caller may see them."""

import logging
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager

import sqlalchemy as sa
from msgspec import Struct
from msgspec.structs import replace

from lysite.errors import ForbiddenError, SetupError, StateError, UnavailableError, UsageError
from lysite.formats.results import PROBLEMS_KEPT, Results
from lysite.remote.job_types import PROBLEMS_SHOWN, Job, JobList, JobReport, JobState, Page, RowQuery
from lysite_services.gateway.access import Caller
from lysite_services.gateway.handler import Gateway
from lysite_services.gateway.jobs.details import check_sample_id, offers_mail
from lysite_services.gateway.jobs.intake import Intake
from lysite_services.gateway.jobs.paging import row_page
from lysite_services.gateway.jobs.proteins import protein_page
from lysite_services.jobs.settings import JobSettings
from lysite_services.jobs.store.catalogue import Catalogue
from lysite_services.jobs.store.results import StoredResults

JOBS_A_PAGE = 50
MOST_JOBS_A_PAGE = 200

log = logging.getLogger(__name__)


class JobFeatures(Struct, frozen=True):
    """What this server offers this caller."""

    email: bool
    webhooks: bool
    listing: bool
    retention_days: float | None
    max_bytes: int


class Jobs:
    """Calls block. The database is opened on first use, so that predictions do not depend on it."""

    def __init__(self, gateway: Gateway, settings: JobSettings, database: Callable[[], sa.Engine]) -> None:
        self.gateway = gateway
        self._settings = settings
        self._database = database

    def features(self, caller: Caller) -> JobFeatures:
        return JobFeatures(
            email=offers_mail(caller, self._settings),
            webhooks=bool(self._settings.webhook_hosts),
            listing=caller.trusted,
            retention_days=self._settings.retention_days,
            max_bytes=self.gateway.bulk_limits.bytes,
        )

    def intake(self, caller: Caller, slots: ExitStack) -> Intake:
        return Intake(self.gateway, self._engine, self._settings, caller, slots)

    def get(self, caller: Caller, job_id: str, problems: int = PROBLEMS_SHOWN) -> Job:
        if not 0 <= problems <= PROBLEMS_KEPT:
            raise UsageError(f"From 0 to {PROBLEMS_KEPT:,} problems can be shown.")
        job = self._catalogue.get(job_id, caller.name)
        needs_more = len(job.problems) < min(problems, job.counts.skipped)
        known = self._catalogue.report(job_id).problems if needs_more else job.problems
        return replace(job, problems=known[:problems])

    def page(
        self, caller: Caller, state: JobState | None, sample_id: str | None, page_size: int, page_token: str
    ) -> JobList:
        if not caller.trusted:
            raise ForbiddenError("Without a key, this server lists no jobs. Keep the id of each.")
        if page_size < 0:
            raise UsageError("The page size cannot be negative.")
        check_sample_id(sample_id or None)
        size = min(page_size or JOBS_A_PAGE, MOST_JOBS_A_PAGE)
        return self._catalogue.page(caller.name, state, sample_id, size, page_token)

    def cancel(self, caller: Caller, job_id: str) -> Job:
        self._catalogue.end(self.get(caller, job_id).id, "cancelled")
        if (job := self.get(caller, job_id)).state != "cancelled":
            raise StateError(f"The job has already {job.state}.")
        return job

    def delete(self, caller: Caller, job_id: str) -> None:
        self._catalogue.delete(self.get(caller, job_id).id)

    def succeeded(self, caller: Caller, job_id: str, problems: int = 0) -> Job:
        job = self.get(caller, job_id, problems)
        job.check_succeeded()
        return job

    @contextmanager
    def results(self, job: Job) -> Iterator[Results]:
        """Of a job from `succeeded`, as are `rows` and `proteins`."""
        large = job.counts.rows > self.gateway.request_limits.rows
        with (self.gateway.streams if large else self.gateway.requests).slot():
            yield Results(StoredResults(self._engine, job.id).chunks(), JobReport.of(job))

    def rows(self, job: Job, query: RowQuery) -> Page:
        with self.gateway.requests.slot():
            return row_page(StoredResults(self._engine, job.id), query)

    def proteins(self, job: Job, query: RowQuery) -> Page:
        with self.gateway.requests.slot():
            return protein_page(StoredResults(self._engine, job.id), query)

    @property
    def _catalogue(self) -> Catalogue:
        return Catalogue(self._engine, self._settings.retention_seconds)

    @property
    def _engine(self) -> sa.Engine:
        try:
            return self._database()
        except (SetupError, UnavailableError) as error:
            log.warning("%s", error)  # it names the database, which is not for callers
            raise UnavailableError("The database is unavailable; try again later.") from error
