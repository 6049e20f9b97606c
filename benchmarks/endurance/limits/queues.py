"""The limits on how much is in hand at once."""

import json
import os
import shutil
import threading
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import lysite
from benchmarks.endurance.limits.inputs import lysines
from benchmarks.endurance.limits.rig import CHEAP, TASKS, WIDE, Rig, post
from benchmarks.endurance.program import Verdict
from lysite.errors import OverloadedError
from lysite.evolution.blast_database import build_database
from tests.bundles import tiny_bundle
from tests.evolution.stand_in import StandIn
from tests.support import random_protein, wait_until
from tests.system.cluster import Server
from tests.training.tiny import BlosumProfiles


def in_flight(rig: Rig) -> Iterator[Verdict]:
    """Each holds its place by keeping back the end of its body. Then all are let go together."""
    with rig.server("in-flight") as server:
        yield from _fill_places(rig, server, "/v1/predict", "requests", 64, 50_000)
        yield from _fill_places(rig, server, "/v1/predict/stream", "streams", 8, 200_000)


def _fill_places(rig: Rig, server: Server, path: str, what: str, places: int, rows: int) -> Iterator[Verdict]:
    body, go = json.dumps({"fasta": lysines(rows).decode(), **CHEAP}).encode(), threading.Event()

    def pieces() -> Iterator[bytes]:
        yield body[:-1]
        go.wait()
        yield body[-1:]

    def ask() -> int:
        reply = post(server, path, content=pieces(), headers={"Content-Type": "application/json"})
        return reply.content.count(b'"position"')

    def let_go() -> int:
        go.set()
        return sum(each.result() for each in held)

    with ThreadPoolExecutor(places) as pool:
        try:
            held = [pool.submit(ask) for _ in range(places)]
            # The request for the metrics is in flight too.
            wait_until(lambda: server.metric("lysite_requests_in_flight") > places, "every place to be taken")
            one_more = partial(post, server, path, json={"fasta": "MAKR", **CHEAP})
            yield rig.refuses(f"one more than {places} {what}", one_more, what, error=OverloadedError)
            yield rig.succeeds(f"{places} {what} of {rows:,} rows at once, as JSON", let_go, places * rows)
        finally:
            go.set()


def jobs(rig: Rig) -> Iterator[Verdict]:
    """Jobs stay queued while there is no `jobs` role, and the room for their results stays set aside."""
    with rig.cluster("jobs") as cluster:
        address = rig.start(cluster.add("aggregator", "aggregator")).address
        gateway = rig.start(cluster.add("gateway", "gateway", aggregator_address=address))
        with lysite.Client(gateway.http_url, retry_seconds=0) as client:

            def submit(*rows: int) -> int:
                return sum(client.jobs.submit(lysines(n // TASKS), **WIDE).counts.planned for n in rows)

            nearly = partial(submit, *[100_000_000] * 3, 34_000_000)
            yield rig.succeeds("jobs that take over 99.8% of 20 GiB", nearly, 334_000_000, "rows accepted")
            yield rig.refuses("one more, of 0.3%", partial(submit, 1_000_000), "21,474,836,480", "Delete")
            for job in list(client.jobs.list()):
                client.jobs.delete(job)

            def run_all() -> int:
                rig.start(cluster.add("jobs", "jobs", aggregator_address=address))
                return sum(len(client.jobs.results(job, timeout=300)) for job in list(client.jobs.list()))

            submit(*[100] * 100)
            one_more = partial(submit, 100)
            yield rig.refuses("one more than 100 queued jobs", one_more, "100", "Wait", error=OverloadedError)
            yield rig.succeeds("the 100 jobs", run_all, 100 * 100)


def searches(rig: Rig) -> Iterator[Verdict]:
    """With the real psiblast and a small database. A script holds it back while the queue fills."""
    proteins = (f">p{seed}\n{random_protein(100, seed)}K\n" for seed in range(1000))
    database = build_database([(f"p{n}", random_protein(100, n)) for n in range(20)], rig.folder / "db").path
    tiny_bundle(profiles=BlosumProfiles()).save(rig.folder / "models" / "with-profiles.lysite")
    stand_in, gate = StandIn(rig.folder / "bin", shutil.which("psiblast")), rig.folder / "gate"
    stand_in.does(f'until [ -e "{gate}" ]; do sleep 0.1; done; real "$@"')
    gate.touch()
    with rig.cluster("searches", database=database) as cluster:
        server = cluster.add("all", "all")
        server.environment["PATH"] = f"{stand_in.folder}{os.pathsep}{os.environ['PATH']}"
        rig.start(server)

        def new(count: int) -> str:
            return "".join(next(proteins) for _ in range(count))

        def ask(fasta: str) -> int:
            body = {"fasta": fasta, "model": "with-profiles", "species": "ecoli"}
            return len({site["protein"] for site in post(server, "/v1/predict", json=body).json()["sites"]})

        def let_go() -> int:
            gate.touch()
            return sum(each.result() for each in held)

        yield rig.succeeds("a request with 5 new searches", partial(ask, new(5)), 5, "proteins")
        yield rig.refuses("one more", partial(ask, new(6)), "PSI-BLAST", "limit is 5", "job", "stream")
        gate.unlink()
        with ThreadPoolExecutor(22) as pool:
            try:
                held = [pool.submit(ask, new(3)) for _ in range(22)]
                wait_until(lambda: server.metric("lysite_searches_queued") == 64, "a full queue", timeout=60)
                one_more = partial(ask, new(1))
                yield rig.refuses(
                    "one more than 64 queued searches", one_more, "PSI-BLAST", error=OverloadedError
                )
                yield rig.succeeds("those, and the 2 that were running", let_go, 66, "proteins")
            finally:
                gate.touch()
