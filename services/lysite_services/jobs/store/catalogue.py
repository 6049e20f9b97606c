"""Finds, lists, cancels and deletes jobs."""

import re
import time
from collections import defaultdict
from datetime import UTC, datetime

import sqlalchemy as sa
from msgspec.structs import replace

from lysite.errors import NotFoundError, UsageError
from lysite.formats.results import Report
from lysite.remote.job_types import JOB_ID, Delivery, Job, JobCounts, JobList, JobState
from lysite.storage.schema import job_documents, job_inputs, job_results, job_tasks, jobs
from lysite_services.jobs.store.checkpoints import end_job
from lysite_services.jobs.store.documents import decode_report, decode_request
from lysite_services.jobs.store.transactions import delete_parts, transaction

_PAGE_TOKEN = re.compile(rf"([0-9]{{1,12}}\.[0-9]{{1,20}})-({JOB_ID.pattern})")
_EXPIRED_AT_ONCE = 100
_JOBS = sa.select(jobs, job_documents.c.request, job_documents.c.summary).join_from(jobs, job_documents)


class Catalogue:
    def __init__(self, engine: sa.Engine, retention_seconds: float | None) -> None:
        self._engine = engine
        self._retention = retention_seconds

    def get(self, job_id: str, owner: str | None) -> Job:
        """Another owner's job looks like none at all. Only the server itself passes None."""
        query = _JOBS.where(jobs.c.id == job_id)
        if owner is not None:
            query = query.where(jobs.c.owner == owner)
        if not JOB_ID.fullmatch(job_id) or not (found := self._load(query)):
            raise _no_job()
        return found[0][0]

    def page(
        self, owner: str, state: JobState | None, sample_id: str | None, limit: int, page_token: str
    ) -> JobList:
        query = _JOBS.where(jobs.c.owner == owner).order_by(jobs.c.created_at.desc(), jobs.c.id.desc())
        if state:
            query = query.where(jobs.c.state == state)
        if sample_id:
            query = query.where(jobs.c.sample_id == sample_id)
        if page_token:
            if not (last := _PAGE_TOKEN.fullmatch(page_token)):
                raise UsageError("The page token is not one that this server gave out.")
            query = query.where(sa.tuple_(jobs.c.created_at, jobs.c.id) < (float(last[1]), last[2]))
        found = self._load(query.limit(limit + 1))
        return JobList([job for job, _ in found[:limit]], found[limit - 1][1] if len(found) > limit else "")

    def report(self, job_id: str) -> Report:
        with transaction(self._engine) as connection:
            data = connection.scalar(sa.select(job_documents.c.report).filter_by(job=job_id))
        if data is None:
            raise _no_job()
        return decode_report(data)

    def end(self, job_id: str, state: JobState, error: str | None = None) -> bool:
        with transaction(self._engine) as connection:
            return end_job(connection, job_id, state, error)

    def delete(self, job_id: str) -> None:
        with transaction(self._engine) as connection:
            connection.execute(jobs.delete().filter_by(id=job_id))
            # SQLite does not follow foreign keys by default.
            delete_parts(connection, job_id, job_documents, job_inputs, job_results, job_tasks)

    def delete_expired(self) -> None:
        if self._retention is None:
            return
        expired = sa.select(jobs.c.id).where(jobs.c.finished_at < time.time() - self._retention)
        with transaction(self._engine) as connection:
            job_ids = connection.scalars(expired.limit(_EXPIRED_AT_ONCE)).all()
        for job_id in job_ids:
            self.delete(job_id)

    def _load(self, query: sa.Select) -> list[tuple[Job, str]]:
        """Each job, with the token of the page that follows it."""
        tasks = defaultdict(list)
        with transaction(self._engine) as connection:
            rows = connection.execute(query).all()
            their_tasks = sa.select(job_tasks).where(job_tasks.c.job.in_([row.id for row in rows]))
            for task in connection.execute(their_tasks.order_by(job_tasks.c.kind)):
                tasks[task.job].append(task)
        return [(self._as_job(row, tasks[row.id]), f"{row.created_at!r}-{row.id}") for row in rows]

    def _as_job(self, row: sa.Row, tasks: list[sa.Row]) -> Job:
        request, summary = decode_request(row.request), decode_report(row.summary)
        expires = row.finished_at + self._retention if row.finished_at and self._retention else None
        return Job(
            id=row.id,
            state=row.state,
            progress=1.0 if row.state == "succeeded" else min(1.0, row.scored / max(1, row.planned)),
            kind=request.kind,
            sample_id=row.sample_id,
            metadata=request.metadata,
            options=request.options,
            counts=JobCounts(row.planned, row.scored, row.rows, row.calls, row.proteins, summary.skipped),
            problems=summary.problems,
            notes=summary.notes,
            error=row.error,
            waiting=next((task.error for task in tasks if task.kind == "score"), None),
            created_at=datetime.fromtimestamp(row.created_at, UTC),
            started_at=_moment(row.started_at),
            finished_at=_moment(row.finished_at),
            expires_at=_moment(expires),
            provenance=replace(request.provenance, version=row.version),
            deliveries=[
                Delivery(task.kind, task.state, task.attempts, task.error)
                for task in tasks
                if task.kind != "score"
            ],
        )


def _moment(seconds: float | None) -> datetime | None:
    return None if seconds is None else datetime.fromtimestamp(seconds, UTC)


def _no_job() -> NotFoundError:
    return NotFoundError("There is no job with this id. It may have been deleted, or have expired.")
