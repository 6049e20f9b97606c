"""`default` as jobs: a proteome, a small job beside it, and pages of its results."""

from collections.abc import Iterator
from functools import partial

import httpx

import lysite
from benchmarks.harness import Bench, Figure, run_process, seconds
from benchmarks.speed.servers import on_one_core, proteome_command
from tests.storage.postgres import Postgres
from tests.support import wait_until
from tests.system.cluster import Cluster, Server

_RUNS = 2  # the fastest counts, for jobs and the command line alike
_TASK = {"species": "human", "modification": "malonylation"}
_VIEWS = {
    "a page of rows": "results?offset=300000",
    "the first page sorted by probability": "results?sort=probability&descending=true",
    "its second page": "results?sort=probability&descending=true&offset=100",
    "the first page filtered by text": "results?filter=P046",
    "a page of proteins sorted by calls": "proteins?sort=call_count&descending=true",
}


def proteome_rate(bench: Bench, server: Server, name: str, alone: float) -> tuple[Figure, str]:
    """From the first byte of the upload to the last of the TSV, with the client on the servers' core."""
    with lysite.Client(server.http_url) as client, on_one_core():
        client.jobs.results(client.jobs.submit(bench.one_protein(), **_TASK))

        def run() -> None:
            job = client.jobs.wait(client.jobs.submit(bench.proteome("human"), **_TASK))
            url = f"{server.http_url}/v1/jobs/{job.id}/results?format=tsv"
            with httpx.stream("GET", url, timeout=None) as response:
                lines = sum(piece.count(b"\n") for piece in response.iter_bytes())
            assert lines == 1 + job.counts.planned

        rate = 100 * alone / min(seconds(run, runs=1) for _ in range(_RUNS))
        job_id = next(client.jobs.list()).id
    return Figure(f"human proteome as a job, {name}, one core", rate, "% of the command line", 60), job_id


def small_jobs(bench: Bench, server: Server) -> Iterator[Figure]:
    with lysite.Client(server.http_url) as client:
        jobs, protein = client.jobs, bench.one_protein()

        def run() -> None:
            jobs.results(jobs.submit(protein, **_TASK))

        yield Figure("one protein as a job", seconds(run, runs=5), "s")
        large = jobs.submit(bench.proteome("human", copies=4), **_TASK)
        wait_until(lambda: jobs.status(large).counts.scored, "the large job to start")
        yield Figure("the same beside a large job", seconds(run, runs=5), "s")
        jobs.cancel(large)  # which raises if it has finished


def measure(bench: Bench) -> Iterator[Figure]:
    with on_one_core():
        alone = run_process(proteome_command(bench, "--threads", 1), runs=_RUNS).seconds
    with Cluster(bench.scratch / "jobs on SQLite") as cluster:
        server = cluster.add("server", "all").start().wait_ready()
        figure, job_id = proteome_rate(bench, server, "SQLite", alone)
        yield figure
        for name, view in _VIEWS.items():
            fetch = partial(server.get, f"/v1/jobs/{job_id}/{view}")
            yield Figure(name, seconds(lambda fetch=fetch: fetch().raise_for_status(), runs=1), "s")
        yield from small_jobs(bench, server)
    with Postgres() as postgres, Cluster(bench.scratch / "jobs", database_url=postgres.url) as cluster:
        server = cluster.add("server", "all").start().wait_ready()
        yield proteome_rate(bench, server, "PostgreSQL", alone)[0]
