"""Every role as a process of its own, with one for each kind of classifier."""

import json
import os
import re
import signal
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing
from http.client import HTTPConnection

import httpx
import pytest

from lysite import Client
from lysite.errors import DeadlineError, UnavailableError
from lysite.evolution.blast_database import build_database
from lysite.models.classifiers import KINDS
from tests.evolution.stand_in import StandIn, has_ended
from tests.support import ROOT, cli, random_protein, require_tool, wait_until
from tests.system.cluster import Cluster
from tests.system.collector import collect_spans
from tests.training.tiny import tiny_kmal_sp, tiny_stallion

PROTEIN = random_protein(120, seed=5)
REPLICATED = ["aggregator", "windowing", "evolution", "lightgbm"]
PROTOCOLS = ["grpc_url", "http_url"]


@pytest.fixture(scope="module")
def tracing():
    with collect_spans() as collected:
        yield collected


@pytest.fixture(scope="module")
def psiblast(tmp_path_factory):
    program = StandIn(tmp_path_factory.mktemp("psiblast") / "bin", require_tool("psiblast"))
    program.does('real "$@"')
    return program


@pytest.fixture(scope="module")
def database(tmp_path_factory):
    """Relatives of PROTEIN, so that its profile is a real one."""
    require_tool("makeblastdb")
    relatives = [
        (f"r{n}", PROTEIN[: 20 * n] + random_protein(20, n) + PROTEIN[20 * n + 20 :]) for n in range(6)
    ]
    return build_database(relatives, tmp_path_factory.mktemp("blast") / "relatives").path


@pytest.fixture(scope="module")
def processes(tmp_path_factory, database, psiblast, tracing):
    folder = tmp_path_factory.mktemp("split")
    with Cluster(folder, token="shared-secret", database=database, log_level="debug", threads=2) as cluster:
        tiny_stallion().save(cluster.model_dir / "tiny-stallion.lysite")
        tiny_kmal_sp().save(cluster.model_dir / "tiny-kmal-sp.lysite")
        cluster.environment |= {"PATH": f"{psiblast.folder}{os.pathsep}{os.environ['PATH']}", **tracing[0]}
        yield cluster.add_split(KINDS, twice=REPLICATED).start()


@pytest.fixture
def cluster(processes):
    """Whatever an earlier test ended is started again, unless it was only a second replica."""
    for name, server in processes.servers.items():
        if not (server.running or name.endswith("-2")):
            server.start().wait_ready()
    return processes


def client_of(cluster, protocol="grpc_url", **options):
    """It never retries, so every failure shows."""
    return Client(getattr(cluster["gateway"], protocol), retry_seconds=0, **options)


def post(cluster, model, sequence=PROTEIN, **options):
    body = {"fasta": f">p\n{sequence}\n", "species": "ecoli", "model": model}
    return httpx.post(
        f"{cluster['gateway'].http_url}/v1/predict", json=body, trust_env=False, **{"timeout": 120, **options}
    )


def calls_served(server):
    return server.metric("lysite_requests_total", code="OK")


@pytest.mark.parametrize(
    ("model", "proteins"), [("default", 3), ("default", 400), ("tiny-stallion", 400), ("tiny-kmal-sp", 3)]
)
def test_the_rows_are_those_of_the_command_line(cluster, database, tmp_path, model, proteins):
    """400 proteins are enough to be streamed, in several batches."""
    sequences = [PROTEIN, *(random_protein(450, seed) for seed in range(1, proteins))]
    fasta = tmp_path / "input.fasta"
    fasta.write_text("".join(f">p{number}\n{sequence}\n" for number, sequence in enumerate(sequences)))
    command = ["predict", fasta, "--species", "ecoli", "--model"]
    bundle = model if model == "default" else cluster.model_dir / f"{model}.lysite"
    local = cli(*command, bundle, "--database", database)
    assert local.exit_code == 0, local.stderr
    assert local.stdout.count("\n") > "".join(sequences).count("K")
    for protocol in PROTOCOLS:
        remote = cli(*command, model, "--server", getattr(cluster["gateway"], protocol))
        assert remote.exit_code == 0, remote.stderr
        assert remote.stdout.splitlines() == local.stdout.splitlines()


def test_each_kind_is_scored_by_its_own_process(cluster):
    for model in ("default", "tiny-stallion", "tiny-kmal-sp"):
        post(cluster, model).raise_for_status()
    for kind in set(KINDS) - set(REPLICATED):
        scored = [s.labels["kind"] for s in cluster[kind].samples() if s.name == "lysite_stage_sites_total"]
        assert set(scored) == {kind}
    assert cluster["aggregator"].metric("lysite_stage_sites_total", stage="classifier") == 0


def test_profiles_are_searched_once_for_all_replicas(cluster):
    def total(name):
        return sum(cluster[each].metric(name) for each in ("evolution", "evolution-2"))

    searches, hits = total("lysite_searches_total"), total("lysite_profile_cache_hits_total")
    with client_of(cluster) as client:
        found = [client.profiles(PROTEIN[:100])[0].profile for _ in range(4)]
    assert all(each.has_homologue and (each.scores == found[0].scores).all() for each in found)
    assert total("lysite_searches_total") == searches + 1
    assert total("lysite_profile_cache_hits_total") == hits + 3


def test_one_request_can_be_followed_through_every_hop(cluster, tracing):
    trace, spans = "5e" * 16, tracing[1]
    headers = {"traceparent": f"00-{trace}-{'77' * 8}-01", "x-request-id": "follow-me"}
    post(cluster, "tiny-kmal-sp", headers=headers).raise_for_status()
    roles = {"gateway", "aggregator", "windowing", "evolution", "classifier"}

    def is_whole():
        ids = {span.span_id.hex() for _, span in spans} | {"77" * 8}
        connected = all(span.parent_span_id.hex() in ids for _, span in spans)
        return connected and {service for service, _ in spans} == {f"lysite-{role}" for role in roles}

    wait_until(is_whole, "spans from every role, each with its parent", timeout=60)
    assert {span.trace_id.hex() for _, span in spans} == {trace}
    entries = [entry for server in cluster.servers.values() for entry in server.log_entries()]
    followed = [entry for entry in entries if entry.get("request_id") == "follow-me"]
    assert {(entry["role"], entry["trace_id"]) for entry in followed} == {(role, trace) for role in roles}
    assert PROTEIN[:12] not in f"{entries}{spans}"


@pytest.fixture
def hung_searches(psiblast):
    """Makes every search hang. Call the result for the ids of those that have started."""
    started = psiblast.folder / "started"
    started.write_text("")
    psiblast.does("hang")
    yield lambda: [int(pid) for pid in started.read_text().split()]
    psiblast.does('real "$@"')


def test_hanging_up_ends_psiblast(cluster, hung_searches):
    body = json.dumps({"fasta": f">p\n{PROTEIN[:90]}K", "species": "ecoli", "model": "tiny-kmal-sp"})
    with closing(HTTPConnection("127.0.0.1", cluster["gateway"].http_port)) as connection:
        connection.request("POST", "/v1/predict", body, {"Content-Type": "application/json"})
        [search] = wait_until(hung_searches, "psiblast to start")
        assert not has_ended(search)
    wait_until(lambda: has_ended(search), "psiblast to end")


def test_a_deadline_ends_psiblast(cluster, hung_searches):
    for timeout in (0.5, 2, 8, 32):  # until one lasts long enough for the search to start
        if not hung_searches():
            with client_of(cluster, timeout=timeout) as client, pytest.raises(DeadlineError):
                client.predict(f"{PROTEIN[:80]}K", "ecoli", model="tiny-kmal-sp")
    assert hung_searches()
    wait_until(lambda: all(map(has_ended, hung_searches())), "psiblast to end")


def test_the_manual_s_commands_work(cluster):
    require_tool("grpcurl")
    script = "".join(
        re.findall(r"^```shell\n(.*?)^```", (ROOT / "docs/services.md").read_text(), re.M | re.S)
    )
    script = script.replace(":8000", f":{cluster['gateway'].http_port}")
    script = script.replace(":50051", f":{cluster['gateway'].grpc_port}")
    result = subprocess.run(["bash", "-euo", "pipefail", "-c", script], capture_output=True, text=True)
    assert result.returncode == 0, result.stderr
    assert all(word in result.stdout for word in ("ready", "SERVING", "PredictionService", "lysite_ready"))


def test_the_manual_lists_every_metric_of_the_stages(cluster):
    post(cluster, "tiny-kmal-sp").raise_for_status()
    page = (ROOT / "docs/services.md").read_text()
    names = {sample.name for role in REPLICATED for sample in cluster[role].samples()}
    families = {re.sub(r"_(bucket|sum|count)$", "", name) for name in names if name.startswith("lysite_")}
    assert [name for name in families if f"`{name}`" not in page] == []


def test_internal_roles_start_without_the_gateway_s_libraries():
    roles = ", ".join(f"lysite_services.{role}.role" for role in ("windowing", "evolution", "classifier"))
    code = (
        f"import sys, lysite_services.serve, lysite_services.aggregator.opening, {roles}; print(*sys.modules)"
    )
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout
    assert not {"polars", "fastapi", "uvicorn", "sqlalchemy", "sklearn"} & set(loaded.split())


@pytest.mark.parametrize("role", REPLICATED)
def test_killing_one_of_two_replicas_under_load_fails_no_request(cluster, role):
    victim, survivor = cluster[f"{role}-2"], cluster[role]
    callers = [cluster[name] for name in ("gateway", "aggregator", "aggregator-2") if cluster[name].running]
    answers, enough = [], threading.Event()

    def retries():
        return sum(server.metric("lysite_retries_total") for server in callers if server is not victim)

    def ask(client):
        return client.predict(PROTEIN, "ecoli", model="tiny-kmal-sp")  # which needs every stage

    def keep_asking(protocol):
        with client_of(cluster, protocol) as client:
            while not enough.is_set():
                answers.append(ask(client))

    with client_of(cluster) as client:
        idle, (expected, *_) = calls_served(victim), [ask(client) for _ in range(8)]
    assert calls_served(victim) > idle
    retried, served = retries(), calls_served(survivor)
    # Frozen first, so that it is sure to die with calls in hand.
    victim.process.send_signal(signal.SIGSTOP)
    with ThreadPoolExecutor(8) as threads, ExitStack() as stack:
        stack.callback(enough.set)
        stack.callback(victim.kill)
        load = [threads.submit(keep_asking, protocol) for protocol in PROTOCOLS * 4]
        wait_until(lambda: calls_served(survivor) >= served + 3, "calls to reach both replicas")
        victim.kill()
        wait_until(lambda: len(answers) >= 24 or any(each.done() for each in load), "the load to go on")
    assert [each.exception() for each in load] == [None] * 8
    assert all(answer.equals(expected) for answer in answers)
    assert retries() > retried


@pytest.mark.parametrize(
    ("name", "stage"), [("adaboost", "adaboost classifier"), ("windowing",) * 2, ("aggregator",) * 2]
)
def test_with_no_replica_the_caller_is_told_the_stage_until_one_is_back(cluster, name, stage):
    expected = post(cluster, "tiny-stallion").json()
    if replica := cluster.servers.get(f"{name}-2"):
        replica.kill()
    assert cluster[name].stop() == 0
    assert cluster[name].log_entries()[-1]["message"] == "Draining."
    with ThreadPoolExecutor() as threads, client_of(cluster) as client:
        by_http = threads.submit(post, cluster, "tiny-stallion")
        with pytest.raises(UnavailableError, match=f"the {stage} stage"):
            client.predict(PROTEIN, "ecoli", model="tiny-stallion")
    assert by_http.result().status_code == 503
    assert f"the {stage} stage" in by_http.result().json()["error"]["message"]
    cluster[name].start().wait_ready()
    assert post(cluster, "tiny-stallion").json() == expected
