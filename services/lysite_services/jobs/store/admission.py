"""Stores a new job, whole or not at all, within its owner's quotas."""

import secrets
import time
import zlib
from collections.abc import Iterable, Mapping
from typing import NamedTuple

import msgspec
import sqlalchemy as sa

from lysite.errors import ConflictError, LimitError, OverloadedError
from lysite.formats.results import Report
from lysite.remote.job_types import UNFINISHED, JobDetails
from lysite.storage.schema import job_documents, jobs
from lysite_services.jobs.queues import DELIVERY_QUEUE
from lysite_services.jobs.settings import JobSettings
from lysite_services.jobs.store import inputs, tasks
from lysite_services.jobs.store.checkpoints import NO_PROGRESS
from lysite_services.jobs.store.documents import StoredRequest, report_columns
from lysite_services.jobs.store.transactions import transaction

_RETRY_SECONDS = 10


class Identity(NamedTuple):
    """What makes two submissions the same one."""

    owner: str
    idempotency_key: str | None
    request_hash: str


class NewJob(NamedTuple):
    request: StoredRequest
    details: JobDetails
    files: Mapping[str, Iterable[bytes]]
    report: Report
    rows: int
    expected_bytes: int
    queue: str


def find_repeat(engine: sa.Engine, identity: Identity) -> str | None:
    """The id of the job that an earlier submission with this idempotency key made."""
    earlier = job_of_key(engine, identity.owner, identity.idempotency_key)
    if earlier is not None and earlier.request_hash != identity.request_hash:
        raise ConflictError("This idempotency key was used for a different request. Give each job its own.")
    return None if earlier is None else earlier.id


def job_of_key(engine: sa.Engine, owner: str, key: str | None) -> sa.Row | None:
    if key is None:
        return None
    query = sa.select(jobs.c.id, jobs.c.request_hash).filter_by(owner=owner, idempotency_key=key)
    with transaction(engine) as connection:
        return connection.execute(query).first()


def check_room(engine: sa.Engine, settings: JobSettings, owner: str, new_bytes: int) -> int:
    """Refuse early what `insert_job` would refuse. Returns how many bytes the owner has left."""
    with transaction(engine) as connection:
        return _check_quotas(connection, settings, owner, new_jobs=1, new_bytes=new_bytes)


def insert_job(engine: sa.Engine, settings: JobSettings, identity: Identity, job: NewJob) -> str:
    """The new job's id. Raises IntegrityError if the idempotency key has been taken."""
    job_id = secrets.token_hex(16)
    documents = {"request": msgspec.json.encode(job.request), **report_columns(job.report)}
    row = {
        **identity._asdict(),
        **NO_PROGRESS,
        "id": job_id,
        "state": "queued",
        "sample_id": job.details.sample_id,
        "model": job.request.provenance.model.hash,
        "version": job.request.provenance.version,
        "created_at": time.time(),
        "planned": job.rows,
        "stored_bytes": job.expected_bytes + sum(map(len, documents.values())),
    }
    with transaction(engine) as connection:
        connection.execute(jobs.insert(), row)
        connection.execute(job_documents.insert(), {"job": job_id, **documents})
        for name, parts in job.files.items():
            inputs.insert_file(connection, job_id, name, parts)
        tasks.insert_task(connection, job_id, "score", job.queue)
        if job.details.webhook:
            tasks.insert_task(connection, job_id, "webhook", DELIVERY_QUEUE, job.details.webhook)
        if job.details.email:
            tasks.insert_task(connection, job_id, "email", DELIVERY_QUEUE, job.details.email)
        # One owner's submissions are counted in turn. SQLite has only one writer anyway.
        if engine.name == "postgresql":
            turn = sa.cast(zlib.crc32(identity.owner.encode()), sa.BigInteger)
            connection.execute(sa.select(sa.func.pg_advisory_xact_lock(turn)))
        _check_quotas(connection, settings, identity.owner, new_jobs=0, new_bytes=0)
    return job_id


def _check_quotas(
    connection: sa.Connection, settings: JobSettings, owner: str, new_jobs: int, new_bytes: int
) -> int:
    usage = sa.select(sa.func.count().filter(jobs.c.state.in_(UNFINISHED)), sa.func.sum(jobs.c.stored_bytes))
    unfinished, stored = connection.execute(usage.where(jobs.c.owner == owner)).one()
    room = settings.max_stored_bytes - int(stored or 0)
    if new_bytes > room:
        raise LimitError(
            f"With this job and its results, the quota of {settings.max_stored_bytes:,} stored bytes would "
            "be passed. Delete finished jobs, or send less."
        )
    if unfinished + new_jobs > settings.max_queued_jobs:
        raise OverloadedError(
            f"The limit of {settings.max_queued_jobs:,} unfinished jobs is reached. Wait for one to finish.",
            _RETRY_SECONDS,
        )
    return room
