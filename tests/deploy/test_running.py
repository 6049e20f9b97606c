"""The rendered chart at work on loopback, watched by a real Prometheus."""

import json
import re
import subprocess

import httpx
import pytest
import yaml
from prometheus_client import Counter

import lysite
from lysite_services.jobs import metrics as job_metrics
from lysite_services.runtime import metrics as runtime_metrics
from tests.deploy.chart import LAPTOP, PRODUCTION, Manifests
from tests.deploy.pods import Pods
from tests.storage.postgres import Postgres
from tests.support import EXAMPLE_PROTEINS, ROOT, cli, require_tool, wait_until
from tests.system.cluster import spare_port


@pytest.fixture(scope="module")
def pods(tmp_path_factory):
    require_tool("psiblast")
    folder = tmp_path_factory.mktemp("pods")
    assert cli("database", "build", EXAMPLE_PROTEINS, "-o", folder / "db").exit_code == 0
    manifests = Manifests("-f", LAPTOP, "--set", "blast.database=db")
    with Postgres() as database:
        replacements = {
            "lysite-postgresql:5432/lysite": database.url.partition("@")[2],
            "/blast/": f"{folder}/",
        }
        with Pods(manifests, folder, replacements) as pods:
            pods.start()
            yield pods


def client_of(pods, template="http://{}:8000"):
    [test] = pods.manifests.of_kind("Pod")["lysite-test"]["spec"]["containers"]
    key = pods.manifests.variables(test)["LYSITE_API_KEY"]
    return lysite.Client(template.format(pods.addresses["lysite-gateway"]), key=key)


@pytest.mark.parametrize("url", ["http://{}:8000", "grpc://{}:50051"])
def test_a_right_prediction_and_a_finished_job(pods, url):
    expected = lysite.predict(EXAMPLE_PROTEINS)
    with client_of(pods, url) as client:
        assert client.predict(EXAMPLE_PROTEINS).equals(expected)
        job = client.jobs.submit(EXAMPLE_PROTEINS)
        assert client.jobs.wait(job.id).state == "succeeded"
        assert client.jobs.results(job.id).equals(expected)


def test_the_gateway_needs_its_key(pods):
    assert (
        httpx.get(f"http://{pods.addresses['lysite-gateway']}:8000/v1/models", trust_env=False).status_code
        == 401
    )


def test_helms_own_test_passes(pods):
    pods.run_to_end(pods.manifests.of_kind("Pod")["lysite-test"]["spec"]["containers"][0])


@pytest.fixture
def prometheus(pods, tmp_path):
    targets = [
        {
            "targets": [f"{address}:8000"],
            "labels": {"namespace": "lab", "component": name.removeprefix("lysite-")},
        }
        for name, address in pods.addresses.items()
    ]
    config = {
        "global": {"scrape_interval": "2s"},
        "rule_files": [str(ROOT / "deploy" / "alerts.yaml")],
        "scrape_configs": [{"job_name": "lysite", "static_configs": targets}],
    }
    (tmp_path / "prometheus.yml").write_text(yaml.safe_dump(config))
    address = f"127.0.0.1:{spare_port()}"
    flags = ["--config.file=prometheus.yml", "--storage.tsdb.path=data", f"--web.listen-address={address}"]
    transport = httpx.HTTPTransport(retries=10)
    with (
        subprocess.Popen(
            [require_tool("prometheus"), *flags], cwd=tmp_path, stderr=subprocess.DEVNULL
        ) as server,
        httpx.Client(base_url=f"http://{address}", transport=transport, trust_env=False, timeout=60) as http,
    ):
        try:
            wait_until(lambda: http.get("/-/ready").is_success, "Prometheus")
            yield (
                lambda query: (
                    http.get("/api/v1/query", params={"query": query})
                    .raise_for_status()
                    .json()["data"]["result"]
                )
            )
        finally:
            server.kill()


def every_query():
    for path in (ROOT / "deploy" / "dashboards").iterdir():
        for panel in json.loads(path.read_text())["panels"]:
            for target in panel["targets"]:
                query = target["expr"].replace("$namespace", "lab").replace("$model", ".+")
                yield (
                    query.replace("$__rate_interval", "5m"),
                    re.findall(r"{{(\w+)}}", target["legendFormat"]),
                )
    for rule in yaml.safe_load((ROOT / "deploy" / "alerts.yaml").read_text())["groups"][0]["rules"]:
        yield rule["expr"], re.findall(r"\$labels\.(\w+)", rule["annotations"]["summary"])
    [scaler] = Manifests("-f", PRODUCTION, "-n", "lab").of_kind("ScaledObject").values()
    yield scaler["spec"]["triggers"][0]["metadata"]["query"], []


def test_every_query_is_valid_and_uses_metrics_and_labels_that_exist(pods, prometheus):
    with client_of(pods) as client:
        client.jobs.wait(client.jobs.submit(EXAMPLE_PROTEINS).id)
        client.predict(EXAMPLE_PROTEINS)
    wait_until(
        lambda: len(prometheus("lysite_ready == 1")) == len(pods.addresses), "every role to be scraped"
    )
    wait_until(lambda: prometheus("lysite_job_rows_total > 0"), "the job to be scraped")

    declared = declared_labels()
    for query, shown in every_query():
        prometheus(query)
        grouped = re.findall(r"\w+", " ".join(re.findall(r"by \((.*?)\)", query)))
        selectors = re.findall(r"\b(lysite_\w+|process_\w+|up)\b({.*?})?", query)
        assert selectors, query
        for name, matchers in selectors:
            used = {*shown, *grouped, *re.findall(r'(\w+)=~?"', matchers)}
            labels = {label for series in prometheus(name) for label in series["metric"]}
            labels = labels or declared[name] | {"job", "namespace", "component"}
            assert used <= labels, query


def declared_labels():
    """Counters of failures have no series until something fails."""
    counters = [
        found
        for module in (runtime_metrics, job_metrics)
        for found in vars(module).values()
        if isinstance(found, Counter)
    ]
    return {f"{counter._name}_total": set(counter._labelnames) for counter in counters}
