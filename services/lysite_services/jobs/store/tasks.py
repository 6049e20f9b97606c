"""The work still owed for each job: scoring it, then telling whoever asked.

A task stays due until its outcome is written, so nothing is lost with a workflow or a process.
"""

import time
from typing import Literal, NamedTuple

import sqlalchemy as sa

from lysite.remote.job_types import Channel
from lysite.storage.schema import job_tasks, jobs
from lysite_services.jobs.store.transactions import transaction

TaskKind = Literal["score"] | Channel


class Attempt(NamedTuple):
    """One try at a task."""

    job: str
    kind: TaskKind
    number: int  # from 0

    @property
    def workflow_id(self) -> str:
        return f"{self.job}/{self.kind}/{self.number}"

    @classmethod
    def of_workflow(cls, workflow_id: str) -> "Attempt":
        job, kind, number = workflow_id.split("/")
        return cls(job, kind, int(number))  # type: ignore[arg-type]


class DueTask(NamedTuple):
    attempt: Attempt
    queue: str
    owner: str
    rows: int


def insert_task(
    connection: sa.Connection, job_id: str, kind: TaskKind, queue: str, target: str | None = None
) -> None:
    due_at = time.time() if kind == "score" else None
    row = {"job": job_id, "kind": kind, "queue": queue, "target": target, "due_at": due_at}
    connection.execute(job_tasks.insert().values(**row, state="pending", attempts=0))


def start_deliveries(connection: sa.Connection, job_id: str) -> None:
    connection.execute(job_tasks.delete().filter_by(job=job_id, kind="score"))
    connection.execute(job_tasks.update().filter_by(job=job_id).values(due_at=time.time()))


def due_tasks(engine: sa.Engine) -> list[DueTask]:
    task = job_tasks.c
    query = (
        sa.select(task.job, task.kind, task.attempts, task.queue, jobs.c.owner, jobs.c.planned)
        .join_from(job_tasks, jobs)
        .where(task.due_at <= time.time())
        .order_by(task.due_at)
    )
    with transaction(engine) as connection:
        return [DueTask(Attempt(*row[:3]), *row[3:]) for row in connection.execute(query)]


def pending_target(engine: sa.Engine, attempt: Attempt) -> str | None:
    """Where to deliver, unless this attempt has been made or its job deleted."""
    with transaction(engine) as connection:
        return connection.scalar(sa.select(job_tasks.c.target).where(_matches(attempt)))


def postpone(engine: sa.Engine, attempt: Attempt, seconds: float, error: str) -> None:
    _record(engine, attempt, due_at=time.time() + seconds, error=error)


def settle(engine: sa.Engine, attempt: Attempt, error: str | None) -> None:
    _record(engine, attempt, due_at=None, error=error, state="delivered" if error is None else "failed")


def _record(engine: sa.Engine, attempt: Attempt, **outcome: object) -> None:
    change = job_tasks.update().where(_matches(attempt)).values(attempts=attempt.number + 1, **outcome)
    with transaction(engine) as connection:
        connection.execute(change)


def _matches(attempt: Attempt) -> sa.ColumnElement[bool]:
    task = job_tasks.c
    return sa.and_(task.job == attempt.job, task.kind == attempt.kind, task.attempts == attempt.number)
