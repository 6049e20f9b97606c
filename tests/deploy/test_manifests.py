"""The chart and the compose file, against the real settings."""

import json
import os
import re
import tomllib

import pytest
import typer
import yaml

import lysite
from lysite.cli import serve
from lysite.models.classifiers import KINDS
from lysite.remote.keys import digest
from lysite_services.gateway.access import Access
from lysite_services.gateway.settings import GatewaySettings
from lysite_services.jobs.mail import Mailer
from lysite_services.jobs.settings import JobSettings
from lysite_services.jobs.webhooks import Webhooks
from lysite_services.runtime.settings import Settings
from tests.deploy.chart import CHART, LAPTOP, PRODUCTION, Manifests, expand, run
from tests.support import ROOT

KNOWN = {
    f"LYSITE_{name.upper()}"
    for group in (Settings, GatewaySettings, JobSettings)
    for name in group.model_fields
}
OPERATORS_SECRETS = {
    "lysite-database": {"url": "postgresql://lysite@database.example.org/lysite"},
    "lysite-smtp": {"url": "smtp://mail.example.org"},
}


def check_process(command, variables, hosts, folder):
    """The command parses, every variable is a setting with a usable value, and every address exists."""
    assert {name for name in variables if name.startswith("LYSITE_")} <= KNOWN
    (folder / "pem").touch()
    with pytest.MonkeyPatch.context() as patch:
        for name, value in variables.items():
            patch.setenv(name, str(folder / "pem") if value.startswith("/tls/") else value)
        settings, jobs = Settings.load(), JobSettings.load()
        if command[:2] == ["bentoml", "serve"]:
            assert command[2] == "lysite_services.gateway.bento:Lysite"
            Access(GatewaySettings.load(), exposed=True)
        else:
            assert command[:2] == ["lysite", "serve"]
            parsed = typer.main.get_command(serve.app).make_context("serve", command[2:]).params
            assert set(parsed["kind"] or ()) <= set(KINDS)
            if parsed["role"] == "jobs":
                Webhooks(jobs), Mailer(jobs)
    assert settings.token
    assert set(re.findall(r"([\w-]+):50051", " ".join(variables.values()))) <= set(hosts)


@pytest.mark.parametrize("values", [LAPTOP, PRODUCTION], ids=lambda path: path.stem)
def test_example_values_give_real_commands_and_settings(values, tmp_path):
    manifests = Manifests("-f", values)
    for pod in manifests.pods().values():
        [container] = pod["spec"]["containers"]
        variables = manifests.variables(container, OPERATORS_SECRETS)
        command = [expand(word, variables) for word in container["args"]]
        check_process(command, variables, manifests.of_kind("Service"), tmp_path)


def test_the_compose_file_gives_real_commands_and_settings(tmp_path):
    given = dict.fromkeys(("LYSITE_TOKEN", "POSTGRES_PASSWORD", "GRAFANA_PASSWORD", "BLAST_DATABASE"), "x")
    environment = os.environ | given | {"LYSITE_API_KEYS": f"lab:{digest('key')}"}
    resolved = run(
        "docker-compose", "-f", ROOT / "deploy" / "compose.yaml", "config", "--format=json", env=environment
    )
    services = json.loads(resolved)["services"]
    ours = {name: service for name, service in services.items() if "build" in service}
    for service in ours.values():
        check_process(service["command"], service["environment"], ours, tmp_path)
    assert ours["evolution"]["environment"]["LYSITE_DATABASE"] == "/blast/x"
    assert {port["host_ip"] for service in services.values() for port in service.get("ports", [])} == {
        "127.0.0.1"
    }
    [scrape] = yaml.safe_load((ROOT / "deploy" / "prometheus.yaml").read_text())["scrape_configs"]
    assert set(scrape["dns_sd_configs"][0]["names"]) == set(ours)


def test_every_role_and_kind_scales_by_itself():
    plain, with_blast = Manifests(), Manifests("--set", "blast.database=db")
    expected = {
        f"lysite-{name}"
        for name in ("gateway", "aggregator", "windowing", *(f"classifier-{kind}" for kind in KINDS))
    }
    assert set(plain.of_kind("Deployment")) == set(plain.of_kind("HorizontalPodAutoscaler")) == expected
    assert set(with_blast.of_kind("HorizontalPodAutoscaler")) == expected | {"lysite-evolution"}
    services = plain.of_kind("Service")
    assert [name for name in services if services[name]["spec"].get("clusterIP") != "None"] == [
        "lysite-gateway"
    ]


def selects(selector, labels):
    matches_labels = selector.get("matchLabels", {}).items() <= labels.items()
    return matches_labels and all(
        labels[rule["key"]] in rule["values"] for rule in selector.get("matchExpressions", [])
    )


def test_network_policies_open_exactly_the_calls_that_are_made():
    manifests = Manifests("--set", "blast.database=db")
    workloads = manifests.of_kind("Deployment", "StatefulSet")
    labels = {name: found["spec"]["template"]["metadata"]["labels"] for name, found in workloads.items()}
    policies = [policy["spec"] for policy in manifests.of_kind("NetworkPolicy").values()]

    def allows(pod, direction, side, peer, port):
        rules = [
            rule
            for spec in policies
            if selects(spec["podSelector"], labels[pod])
            for rule in spec.get(direction, [])
        ]
        return any(
            (
                not rule.get(side)
                or any(
                    selects(each["podSelector"], labels[peer]) for each in rule[side] if "podSelector" in each
                )
            )
            and (not rule.get("ports") or port in [each["port"] for each in rule["ports"]])
            for rule in rules
        )

    made = {
        (caller, callee, int(port))
        for caller, pod in manifests.pods().items()
        for callee, port in re.findall(
            r"(lysite-[\w-]+):(\d+)", json.dumps(pod["spec"]["containers"][0]["env"])
        )
    }
    every = [(caller, callee, port) for caller in labels for callee in labels for port in (8000, 50051, 5432)]
    assert made == {
        (a, b, port)
        for a, b, port in every
        if allows(a, "egress", "to", b, port) and allows(b, "ingress", "from", a, port)
    }


def test_long_release_names_and_large_numbers():
    manifests = Manifests("--set-json", 'defaults.env={"LYSITE_MAX_JOB_ROWS": 200000000}', release="a" * 53)
    assert max(map(len, manifests.of_kind("Service"))) <= 63
    assert max(map(len, manifests.of_kind("StatefulSet"))) <= 52
    [container] = next(iter(manifests.pods().values()))["spec"]["containers"]
    assert manifests.variables(container)["LYSITE_MAX_JOB_ROWS"] == "200000000"


@pytest.mark.parametrize(
    "setting", ["roles.gateway.replicas=2", "classifiers.lightgmb.threads=2", "auth.apiKeys={a-plain-key}"]
)
def test_the_schema_refuses_mistakes(setting):
    with pytest.raises(AssertionError, match="schema"):
        Manifests("--set", setting)


def test_there_is_one_version():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    assert (
        yaml.safe_load((CHART / "Chart.yaml").read_text())["appVersion"]
        == project["version"]
        == lysite.__version__
    )
