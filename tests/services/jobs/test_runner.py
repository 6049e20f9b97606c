import pytest
import sqlalchemy as sa
from polars.testing import assert_frame_equal
from prometheus_client import REGISTRY

from lysite import errors
from lysite.storage.database import open_database
from lysite_services.jobs import queues, workflows
from lysite_services.jobs.attempts import Scorer
from tests.services.jobs.rig import SMALL, proteome
from tests.support import cli, wait_until


def dbos_table(engine, name):
    return sa.Table(
        name, sa.MetaData(), schema="dbos" if engine.name == "postgresql" else None, autoload_with=engine
    )


def test_a_small_job_passes_large_ones_and_cancelling_frees_their_place(rig, gate, monkeypatch):
    monkeypatch.setitem(queues._PLAIN, "small", 1000)
    gateway = rig.gateway()
    jobs = gateway.jobs()
    rig.runner(job_concurrency=1, threads=1)
    first = jobs.submit(proteome(2), model="tiny")
    wait_until(lambda: gate.waiting, "the first large job to start")
    second = jobs.submit(proteome(2), model="tiny")

    assert len(jobs.results(jobs.submit(SMALL, model="tiny"), timeout=180))
    assert [jobs.status(job).state for job in (first, second)] == ["running", "queued"]
    wait_until(lambda: REGISTRY.get_sample_value("lysite_jobs_oldest_queued_seconds"), "the gauges")
    with pytest.raises(errors.DeadlineError, match="still running"):
        jobs.wait(first, timeout=0.1)
    with gateway.host.database.connect() as connection:
        status = dbos_table(gateway.host.database, "workflow_status").c
        stored = connection.execute(sa.select(status.serialization, status.application_version)).all()
    assert set(stored) == {("portable_json", "1")}

    jobs.cancel(first)
    wait_until(lambda: jobs.status(second).state == "running", "the second large job to start")
    jobs.delete(second)
    wait_until(lambda: not gate.waiting, "its work to stop")


def test_a_runner_that_stops_leaves_its_job_to_the_next(rig, gate):
    jobs = rig.gateway().jobs()
    job = jobs.submit(proteome(3), model="tiny")
    runner = rig.runner(runner_name="first", threads=1)
    wait_until(lambda: gate.waiting, "the job to start")
    gate.let_oldest_through()
    wait_until(lambda: jobs.status(job).counts.scored, "a checkpoint")
    runner.close()
    assert (jobs.status(job).state, gate.waiting) == ("running", 0)

    gate.open()
    rig.runner(runner_name="second", adopt_seconds=3600)
    assert_frame_equal(jobs.results(job, timeout=180), rig.expected(proteome(3)), check_exact=True)


def test_a_workflow_that_breaks_is_replaced_and_old_jobs_expire(sqlite_rig, monkeypatch):
    attempt, tries = Scorer.attempt, []

    def breaking_once(scorer, *arguments):
        tries.append(arguments)
        if len(tries) == 1:
            raise errors.UnavailableError("The database is unavailable.")
        attempt(scorer, *arguments)

    monkeypatch.setattr(Scorer, "attempt", breaking_once)
    gateway = sqlite_rig.gateway(retention_days=1)
    jobs = gateway.jobs()
    sqlite_rig.runner(retention_days=1)
    old, recent = (jobs.wait(jobs.submit(SMALL, model="tiny"), timeout=180) for _ in range(2))
    assert (old.state, len(tries), (old.expires_at - old.finished_at).days) == ("succeeded", 3, 1)
    with gateway.host.database.begin() as connection:
        connection.execute(sa.text("UPDATE jobs SET finished_at = 1 WHERE id = :id"), {"id": old.id})
    wait_until(lambda: [job.id for job in jobs.list()] == [recent.id], "the old job to expire")


def test_a_job_that_keeps_killing_its_server_is_given_up(sqlite_rig, gate):
    gateway = sqlite_rig.gateway()
    jobs = gateway.jobs()
    sqlite_rig.runner()
    job = jobs.submit(proteome(1), model="tiny")
    wait_until(lambda: gate.waiting, "the job to start")
    with gateway.host.database.begin() as connection:
        died = {"executor_id": "dead", "recovery_attempts": workflows.MOST_CRASHES + 1}
        connection.execute(dbos_table(gateway.host.database, "workflow_status").update().values(died))
    assert "died 20 times" in jobs.wait(job, timeout=180).error


def test_migrating_can_be_repeated(new_database, monkeypatch):
    url = new_database()
    monkeypatch.setenv("LYSITE_DATABASE_URL", url)
    assert [cli("jobs", "migrate").exit_code for _ in range(2)] == [0, 0]
    engine = open_database(url)
    assert "executor_id" in dbos_table(engine, "workflow_status").c
    engine.dispose()
