"""A job's progress. Each piece is stored in the transaction that counts it, and only by the latest claim."""

import secrets
import time
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from typing import NamedTuple

import sqlalchemy as sa

from lysite import __version__
from lysite.errors import CancelledError
from lysite.formats.results import Report
from lysite.remote.job_types import UNFINISHED, JobState
from lysite.storage.schema import job_documents, job_inputs, job_results, job_tasks, jobs
from lysite_services.jobs.store import tasks
from lysite_services.jobs.store.documents import StoredRequest, decode_request, report_columns
from lysite_services.jobs.store.results import PackedFrame
from lysite_services.jobs.store.transactions import delete_parts, transaction

NO_PROGRESS = {"pieces": 0, "plan_hash": "", "scored": 0, "rows": 0, "calls": 0, "proteins": 0}


class Piece(NamedTuple):
    frames: list[PackedFrame]
    counts: dict[str, int]  # what it adds to the job's


class Claim:
    """The right to run a job. Writing raises CancelledError once the job has ended or is claimed anew."""

    def __init__(self, engine: sa.Engine, job: sa.Row, request: StoredRequest) -> None:
        self.engine = engine
        self.job_id: str = job.id
        self.token: str = job.claim
        self.created_at: float = job.created_at
        self.pieces: int = job.pieces
        self.plan_hash: str = job.plan_hash
        self.request = request

    def add(self, piece: Piece, plan_hash: str) -> None:
        totals = {name: jobs.c[name] + count for name, count in piece.counts.items()}
        frames = [{"job": self.job_id, "piece": self.pieces, **frame._asdict()} for frame in piece.frames]
        with self._writing(pieces=self.pieces + 1, plan_hash=plan_hash, **totals) as connection:
            connection.execute(job_results.insert(), frames)
            held_up = job_tasks.update().filter_by(job=self.job_id).where(job_tasks.c.error.is_not(None))
            connection.execute(held_up.values(error=None))
        self.pieces, self.plan_hash = self.pieces + 1, plan_hash

    def start_over(self) -> None:
        with self._writing(**NO_PROGRESS) as connection:
            delete_parts(connection, self.job_id, job_results)
        self.pieces, self.plan_hash = 0, ""

    def succeed(self, report: Report) -> None:
        with self._writing(planned=jobs.c.scored, version=__version__) as connection:
            connection.execute(job_documents.update().filter_by(job=self.job_id), report_columns(report))
            end_job(connection, self.job_id, "succeeded")

    def fail(self, error: str) -> None:
        with self._writing(claim=None) as connection:
            end_job(connection, self.job_id, "failed", error)

    @contextmanager
    def _writing(self, **values: object) -> Iterator[sa.Connection]:
        change = jobs.update().filter_by(id=self.job_id, claim=self.token).values(values)
        with transaction(self.engine) as connection:
            if not connection.execute(change).rowcount:
                raise CancelledError("The job has ended, or another run has taken it over.")
            yield connection


def claim_job(engine: sa.Engine, job_id: str) -> Claim | None:
    """None if the job has ended."""
    started_at = sa.func.coalesce(jobs.c.started_at, time.time())
    change = _unfinished(job_id).values(state="running", started_at=started_at, claim=secrets.token_hex(16))
    with transaction(engine) as connection:
        if (job := connection.execute(change.returning(jobs)).one_or_none()) is None:
            return None
        request = connection.execute(sa.select(job_documents.c.request).filter_by(job=job_id)).scalar_one()
    return Claim(engine, job, decode_request(request))


def lost_claims(engine: sa.Engine, claims: Collection[Claim]) -> list[Claim]:
    query = sa.select(jobs.c.claim).where(jobs.c.id.in_([claim.job_id for claim in claims]))
    with transaction(engine) as connection:
        current = set(connection.scalars(query))
    return [claim for claim in claims if claim.token not in current]


def end_job(connection: sa.Connection, job_id: str, state: JobState, error: str | None = None) -> bool:
    """Drop what the job no longer needs, and make its notices due. False if it had ended already."""
    change = _unfinished(job_id).values(state=state, error=error, finished_at=time.time(), claim=None)
    if not connection.execute(change).rowcount:
        return False
    delete_parts(connection, job_id, job_inputs)
    this_job = jobs.update().filter_by(id=job_id)
    if state != "succeeded":
        delete_parts(connection, job_id, job_results)
        connection.execute(this_job.values(rows=0, calls=0, proteins=0))
    sizes = [
        _size(column, job_id)
        for column in (job_results.c.data, job_documents.c.request, job_documents.c.report)
    ]
    connection.execute(this_job.values(stored_bytes=sum(sizes)))
    tasks.start_deliveries(connection, job_id)
    return True


def _unfinished(job_id: str) -> sa.Update:
    return jobs.update().where(jobs.c.id == job_id, jobs.c.state.in_(UNFINISHED))


def _size(column: sa.Column[bytes], job_id: str) -> sa.ScalarSelect[int]:
    total = sa.func.coalesce(sa.func.sum(sa.func.length(column)), 0)
    return sa.select(total).where(column.table.c.job == job_id).scalar_subquery()
