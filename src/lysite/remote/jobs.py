"""`Client.jobs`."""

import time
import uuid
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from dataclasses import replace
from typing import Any, Protocol, Unpack

import polars as pl

from lysite.calls import Choices, to_frame, to_options
from lysite.errors import DeadlineError, NotFoundError, UnavailableError
from lysite.formats.results import PROBLEMS_KEPT, Results
from lysite.formats.sources import Given, as_source, as_variant_source
from lysite.remote import job_types
from lysite.remote.job_types import Job, JobDetails, JobKind, JobList, JobReport, JobState, Page, RowQuery
from lysite.remote.query import Query, Submission, open_submission

_FIRST_PAUSE_SECONDS = 0.05
_LONGEST_PAUSE_SECONDS = 5


class JobTransport(Protocol):
    def submit(self, submission: Submission, details: JobDetails, idempotency_key: str) -> Job: ...

    def get(self, job_id: str, problems: int) -> Job: ...

    def page(self, state: JobState | None, sample_id: str | None, page_token: str) -> JobList: ...

    def cancel(self, job_id: str) -> Job: ...

    def delete(self, job_id: str) -> None: ...

    def rows(self, job_id: str, query: RowQuery) -> Page: ...

    def results(self, job_id: str) -> AbstractContextManager[Results]: ...


class Jobs:
    """Predictions that the server keeps. Wherever a job is wanted, its id will do."""

    def __init__(self, transport: JobTransport) -> None:
        self._transport = transport

    def submit(
        self,
        source: Given,
        species: str | int | None = None,
        *,
        model: str = "default",
        proteins: Given | None = None,
        kind: JobKind = "predict",
        sample_id: str | None = None,
        metadata: dict[str, Any] | None = None,
        webhook: str | None = None,
        email: str | None = None,
        idempotency_key: str | None = None,
        **choices: Unpack[Choices],
    ) -> Job:
        """As `lysite.predict` or `variants`, but it returns once the input is checked and stored."""
        query = Query(job_types.one_of(JobKind, kind, "kind"), str(model), to_options(species, choices))
        details = JobDetails(sample_id, metadata or {}, webhook, email)
        # With a key of some kind, a call that is retried cannot make two jobs.
        key = idempotency_key or str(uuid.uuid4())
        job_types.check_idempotency_key(key)
        input = as_variant_source(source) if kind == "variants" else as_source(source)
        whole_proteins = None if proteins is None else as_source(proteins)
        with open_submission(query, input, whole_proteins) as submission:
            return self._transport.submit(submission, details, key)

    def status(self, job: Job | str) -> Job:
        return self._transport.get(_id(job), job_types.PROBLEMS_SHOWN)

    def wait(
        self, job: Job | str, timeout: float | None = None, on_progress: Callable[[Job], object] | None = None
    ) -> Job:
        """The job once it has ended, however that was. Waiting goes on through a restart of the server."""
        started = time.monotonic()
        job = self.status(job)
        while not job.finished:
            if on_progress:
                on_progress(job)
            waited = time.monotonic() - started
            if timeout is not None and waited >= timeout:
                raise DeadlineError(f"The job {job.id} is still {job.state} after {timeout:g} seconds.")
            time.sleep(min(_FIRST_PAUSE_SECONDS + waited / 20, _LONGEST_PAUSE_SECONDS))
            with suppress(UnavailableError):
                job = self.status(job)
        return job

    def results(self, job: Job | str, timeout: float | None = None) -> pl.DataFrame:
        """All the rows, after waiting for them. A job that failed or was cancelled raises StateError."""
        with self.stream(self.wait(job, timeout)) as results:
            return to_frame(results)

    @contextmanager
    def stream(self, job: Job | str) -> Iterator[Results]:
        """The rows of a job that has succeeded, a chunk at a time, in flat memory."""
        job = self._transport.get(_id(job), PROBLEMS_KEPT)
        with self._transport.results(job.id) as results:
            yield replace(results, report=JobReport.of(job))

    def page(self, job: Job | str, offset: int = 0, limit: int = 100, **view: Any) -> Page:
        """Some rows of a job that has succeeded. `view`: `sort`, `descending`, `filter`, `called_only`."""
        return self._transport.rows(_id(job), RowQuery(offset, limit, **view))

    def cancel(self, job: Job | str) -> Job:
        return self._transport.cancel(_id(job))

    def delete(self, job: Job | str) -> None:
        self._transport.delete(_id(job))

    def list(self, state: JobState | None = None, sample_id: str | None = None) -> Iterator[Job]:
        """The newest first, fetched a page at a time."""
        state = state and job_types.one_of(JobState, state, "state")
        page = self._transport.page(state, sample_id, "")
        yield from page.jobs
        while page.next_page_token:
            page = self._transport.page(state, sample_id, page.next_page_token)
            yield from page.jobs


def _id(job: Job | str) -> str:
    job_id = job.id if isinstance(job, Job) else job.strip()
    if not job_types.JOB_ID.fullmatch(job_id):
        raise NotFoundError(f"{job_id[:100]!r} is not a job's id, which has 32 hexadecimal digits.")
    return job_id
