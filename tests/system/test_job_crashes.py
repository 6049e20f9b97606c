"""One job outlives `kill -9` of each process that it depends on."""

import resource
from functools import partial

import httpx
import psutil
import pytest

import lysite
from lysite.storage.database import default_url
from tests.services.hosts import Hosts, address
from tests.services.jobs.rig import SMALL, Gate, model, proteome, reason
from tests.storage.postgres import Postgres
from tests.support import cli, wait_until
from tests.system.cluster import Cluster

FASTA = proteome(16)


@pytest.fixture(scope="module")
def stages(tmp_path_factory):
    """The aggregator is in this process, where a gate can pace it. Its worker is not."""
    with Cluster(tmp_path_factory.mktemp("stages")) as cluster, Hosts() as hosts:
        model().save(cluster.model_dir / "tiny.lysite")
        worker = cluster.add("worker", "classifier", "--kind", "logistic").start()
        settings = {"model_dir": cluster.model_dir, "data_dir": cluster.folder}
        windowing, evolution = (address(hosts.run(role, **settings)) for role in ("windowing", "evolution"))
        others = {"windowing_address": windowing, "evolution_address": evolution}
        aggregator = hosts.run("aggregator", classifier_address=worker.address, **others, **settings)
        yield address(aggregator), worker.wait_ready(), cluster.model_dir / "tiny.lysite"


@pytest.fixture(params=["sqlite", "postgresql"])
def postgres(request):
    if request.param == "sqlite":
        yield None
    else:
        with Postgres() as server:
            yield server


def limit_files(servers, size):
    for server in servers:
        psutil.Process(server.process.pid).rlimit(resource.RLIMIT_FSIZE, (size, resource.RLIM_INFINITY))


def test_a_job_ends_in_the_rows_of_an_undisturbed_run(stages, postgres, tmp_path, monkeypatch):
    aggregator, worker, bundle = stages
    gate = Gate(monkeypatch)
    url = postgres.url if postgres else default_url(tmp_path)
    settings = {"batches_in_flight": 1, "retry_seconds": 0.1, "adopt_seconds": 6}
    with Cluster(tmp_path, database_url=url, aggregator_address=aggregator, **settings) as cluster:
        gateway, runner = cluster.add("gateway", "gateway"), cluster.add("jobs", "jobs")
        cluster.start()
        jobs = lysite.Client(gateway.http_url).jobs
        job = jobs.submit(FASTA, model="tiny")

        def advance():
            """Until the job has stored another piece, and is in the middle of the next."""
            before = jobs.status(job).counts.scored

            def has_advanced():
                if not gate.waiting:
                    return False
                return jobs.status(job).counts.scored > before or gate.let_oldest_through()

            wait_until(has_advanced, "another checkpoint")
            assert jobs.status(job).state == "running"

        def assert_refuses_cleanly():
            body = {"fasta": SMALL, "model": "tiny"}
            response = httpx.post(f"{gateway.http_url}/v1/jobs", json=body, timeout=120)
            assert (reason(response), "retry-after" in response.headers) == ((503, "UNAVAILABLE"), True)

        advance()
        for server in (runner, gateway):
            server.kill()
            server.start().wait_ready()
            advance()

        worker.kill()
        wait_until(lambda: gate.let_oldest_through() or jobs.status(job).waiting, "the job to be held up")
        assert "classifier" in jobs.status(job).waiting
        worker.start().wait_ready()
        advance()

        retries = partial(runner.metric, "lysite_job_retries_total")
        before = retries()
        if postgres:
            postgres.kill()
        else:
            limit_files([gateway, runner], 0)  # every write fails, as on a full disk
        assert_refuses_cleanly()
        wait_until(lambda: gate.let_oldest_through() or retries() > before, "a checkpoint to fail")
        if postgres:
            postgres.start()
        else:
            limit_files([gateway, runner], resource.RLIM_INFINITY)
        advance()

        runner.kill()
        heir = cluster.add("heir", "jobs").start().wait_ready()
        advance()
        assert heir.metric("lysite_jobs_adopted_total") == 1

        gate.open()
        assert jobs.wait(job, timeout=300).state == "succeeded"
        assert heir.metric("lysite_job_rows_total") < job.counts.planned, "it went on from the checkpoint"
        undisturbed = cli("predict", "-", "--model", bundle, stdin=FASTA).stdout_bytes
        assert gateway.get(f"/v1/jobs/{job.id}/results?format=tsv").content == undisturbed
        assert [each.id for each in jobs.list()] == [job.id]

        # Two living replicas both enqueue every job, yet each is scored once.
        runner.start().wait_ready()
        rows_before = heir.metric("lysite_job_rows_total")
        batch = [jobs.submit(SMALL, model="tiny") for _ in range(10)]
        assert {jobs.wait(each, timeout=300).state for each in batch} == {"succeeded"}
        rows = sum(server.metric("lysite_job_rows_total") for server in (runner, heir))
        assert rows - rows_before == sum(each.counts.planned for each in batch)
        assert [server.stop() for server in (runner, heir)] == [0, 0]
        assert job.id not in str(heir.log_entries())
