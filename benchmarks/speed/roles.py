"""What each role costs while a proteome passes through split services, for sizing a cluster."""

from collections.abc import Iterator

import lysite
from benchmarks.harness import Bench, Figure, count_lysines, run_process
from benchmarks.speed.servers import proteome_command
from tests.system.cluster import Cluster, Server

CPU = "process_cpu_seconds_total"


def measure(bench: Bench) -> Iterator[Figure]:
    human = bench.proteome("human")
    sites = count_lysines(human)

    def cost(name: str, server: Server, cpu_before: float) -> Iterator[Figure]:
        yield Figure(f"{name}: CPU", (server.metric(CPU) - cpu_before) / sites * 1e6, "µs a site")
        yield Figure(f"{name}: memory", server.metric("process_resident_memory_bytes") / 2**20, "MiB")

    with Cluster(bench.scratch / "roles", threads=1) as cluster:
        cluster.add_split(["lightgbm", "xgboost", "net"], jobs=True).start()
        gateway, jobs = cluster["gateway"], cluster["jobs"]
        before = {name: server.metric(CPU) for name, server in cluster.servers.items()}
        run_process(proteome_command(bench, "--server", gateway.grpc_url))
        for name in ("gateway", "aggregator", "windowing", "lightgbm", "xgboost", "net"):
            yield from cost(name, cluster[name], before[name])
        cpu_before = jobs.metric(CPU)
        with lysite.Client(gateway.grpc_url) as client:
            client.jobs.wait(
                client.jobs.submit(human, "human", modification="malonylation")
            ).check_succeeded()
        yield from cost("jobs", jobs, cpu_before)
