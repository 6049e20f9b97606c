"""Which replicas of the jobs role are alive, and figures on all jobs."""

import time
from typing import NamedTuple

import sqlalchemy as sa

from lysite.storage.database import put_row
from lysite.storage.schema import job_runners, job_tasks, jobs
from lysite_services.jobs.store.transactions import transaction


class Census(NamedTuple):
    by_state: dict[str, int]
    stored_bytes: int
    oldest_queued_seconds: float
    waiting: int


def living_runners(engine: sa.Engine, own_name: str, silence_seconds: float) -> set[str]:
    """Report this replica alive, forget those that have been silent too long, and name the rest."""
    now = time.time()
    put_row(engine, job_runners, name=own_name, seen_at=now)
    with transaction(engine) as connection:
        connection.execute(job_runners.delete().where(job_runners.c.seen_at < now - silence_seconds))
        return {own_name, *connection.scalars(sa.select(job_runners.c.name))}


def sign_off(engine: sa.Engine, name: str) -> None:
    """Let the others adopt at once whatever this replica leaves."""
    with transaction(engine) as connection:
        connection.execute(job_runners.delete().filter_by(name=name))


def take_census(engine: sa.Engine) -> Census:
    totals = sa.select(
        jobs.c.state,
        sa.func.count().label("jobs"),
        sa.func.sum(jobs.c.stored_bytes).label("bytes"),
        sa.func.min(jobs.c.created_at).label("oldest"),
    )
    held_up = sa.select(sa.func.count(job_tasks.c.error)).where(job_tasks.c.kind == "score")
    with transaction(engine) as connection:
        rows = connection.execute(totals.group_by(jobs.c.state)).all()
        waiting = connection.execute(held_up).scalar_one()
    return Census(
        by_state={row.state: row.jobs for row in rows},
        stored_bytes=sum(int(row.bytes) for row in rows),
        oldest_queued_seconds=next((time.time() - row.oldest for row in rows if row.state == "queued"), 0),
        waiting=waiting,
    )
