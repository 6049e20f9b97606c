"""Copies of the models that unfinished jobs use, so that no upgrade can take one away."""

import time
from collections.abc import Callable

import sqlalchemy as sa

from lysite.models.bundle import Bundle
from lysite.remote.job_types import UNFINISHED
from lysite.storage.database import put_row
from lysite.storage.schema import job_bundles, jobs
from lysite_services.jobs.store.transactions import transaction

# Far longer than the time between pinning a bundle and storing the job that uses it.
SPARE_SECONDS = 86_400


def pin_bundle(engine: sa.Engine, model_hash: str, load: Callable[[str], Bundle]) -> None:
    renewal = job_bundles.update().filter_by(hash=model_hash).values(wanted_at=time.time())
    with transaction(engine) as connection:
        if connection.execute(renewal).rowcount:
            return
    bundle = load(model_hash)
    put_row(engine, job_bundles, hash=bundle.hash, name=bundle.name, wanted_at=time.time(), data=bundle.data)


def fetch_bundle(engine: sa.Engine, model_hash: str) -> Bundle | None:
    with transaction(engine) as connection:
        row = connection.execute(sa.select(job_bundles).filter_by(hash=model_hash)).first()
    return None if row is None else Bundle(row.data, row.name)


def release_bundles(engine: sa.Engine, now: float) -> None:
    in_use = sa.select(jobs.c.model).where(jobs.c.state.in_(UNFINISHED))
    stale = job_bundles.c.wanted_at < now - SPARE_SECONDS
    with transaction(engine) as connection:
        connection.execute(job_bundles.delete().where(stale, job_bundles.c.hash.not_in(in_use)))
