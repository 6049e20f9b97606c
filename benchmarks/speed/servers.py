"""`default` through the all-in-one server and through split services, by gRPC and HTTP."""

import os
import subprocess
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path
from statistics import median, quantiles

import psutil

import lysite
from benchmarks.harness import LYSITE, Bench, Figure, run_process, seconds
from lysite.models.store import ModelStore
from tests.system.cluster import Cluster

_PAUSE = 0.03  # between small requests, so that slow spells get their share of them


def proteome_command(bench: Bench, *options: object, copies: int = 1) -> list[str]:
    task = ["--species", "human", "--modification", "malonylation"]
    return [str(word) for word in (*LYSITE, "predict", bench.proteome("human", copies), *task, *options)]


@contextmanager
def on_one_core() -> Iterator[None]:
    """Confines this process and all that it started: servers and their client share the core."""

    def confine(cores: set[int]) -> None:
        for process in [psutil.Process(), *psutil.Process().children(recursive=True)]:
            for thread in process.threads():
                with suppress(ProcessLookupError):
                    os.sched_setaffinity(thread.id, cores)

    allowed = os.sched_getaffinity(0)
    confine({min(allowed)})
    try:
        yield
    finally:
        confine(allowed)


def times_during_proteome(bench: Bench, url: str, request: Callable[[], object]) -> list[float]:
    """From when the proteome's first rows arrive until its last."""
    rows, times = bench.scratch / "streamed.tsv", []
    with rows.open("wb") as output:
        stream = subprocess.Popen(
            proteome_command(bench, "--server", url), stdout=output, stderr=subprocess.DEVNULL
        )
    while stream.poll() is None:
        if rows.stat().st_size:
            times.append(seconds(request, runs=1))
        time.sleep(_PAUSE)
    if stream.returncode:
        raise subprocess.CalledProcessError(stream.returncode, stream.args)
    return times


def measure_server(bench: Bench, name: str, url: str, most_f: float, alone: float) -> Iterator[Figure]:
    with lysite.Client(url) as client:
        request = partial(client.predict, bench.one_protein(), "human", modification="malonylation")
        request()
        idle = seconds(request, runs=1001)  # several seconds, since the machine has slow spells
        yield Figure(f"one protein, warm, {name}", idle / bench.f, "F", at_most=most_f)
        busy = times_during_proteome(bench, url, request)
    yield Figure("the same during a proteome, median", median(busy) / idle, "x idle", at_most=5)
    yield Figure("the same, 95th percentile", quantiles(busy, n=20)[-1] / idle, "x idle")
    with on_one_core():
        served = run_process(proteome_command(bench, "--server", url), runs=2).seconds
    yield Figure(f"human proteome, {name}, one core", 100 * alone / served, "% of the command line", 60)


def peak_mib(cluster: Cluster) -> float:
    """Summed over its processes."""
    statuses = (Path(f"/proc/{server.process.pid}/status").read_text() for server in cluster.servers.values())
    return sum(int(status.partition("VmHWM:")[2].split()[0]) for status in statuses) / 1024


def measure_layout(
    bench: Bench, cluster: Cluster, layout: str, most_f: float, alone: float
) -> Iterator[Figure]:
    gateway = cluster.start()["gateway"]
    for protocol, url in (("gRPC", gateway.grpc_url), ("HTTP", gateway.http_url)):
        yield from measure_server(bench, f"{layout} by {protocol}", url, most_f, alone)
    at_one = peak_mib(cluster)
    yield Figure(f"peak memory of {layout}, after one proteome", at_one, "MiB")
    run_process(proteome_command(bench, "--server", gateway.grpc_url, copies=10))
    yield Figure("the same after ten proteomes in one stream", peak_mib(cluster) / at_one, "x", at_most=1.2)


def measure(bench: Bench) -> Iterator[Figure]:
    with on_one_core():
        alone = run_process(proteome_command(bench, "--threads", 1), runs=2).seconds
    with Cluster(bench.scratch / "all-in-one") as cluster:
        cluster.add("gateway", "all")
        yield from measure_layout(bench, cluster, "all-in-one", 1 / 10, alone)
    kinds = {kind for predictor in ModelStore().get("default").info.predictors for kind in predictor.members}
    with Cluster(bench.scratch / "split") as cluster:
        yield from measure_layout(bench, cluster.add_split(kinds), "split services", 1 / 5, alone)
