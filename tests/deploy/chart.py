"""Renders the chart, and reads its containers as Kubernetes would."""

import base64
import re
import subprocess

import yaml

from tests.support import ROOT, require_tool

CHART = ROOT / "charts" / "lysite"
PRODUCTION = ROOT / "deploy" / "values-production.yaml"
LAPTOP = ROOT / "deploy" / "values-laptop.yaml"


def run(tool, *arguments, **options):
    result = subprocess.run(
        [require_tool(tool), *map(str, arguments)], capture_output=True, text=True, check=False, **options
    )
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


class Manifests:
    def __init__(self, *options, release="lysite"):
        self.objects = [
            found for found in yaml.safe_load_all(run("helm", "template", release, CHART, *options)) if found
        ]

    def of_kind(self, *kinds):
        return {found["metadata"]["name"]: found for found in self.objects if found["kind"] in kinds}

    def pods(self):
        """The template of each Deployment and StatefulSet of lysite's own, by its name."""
        workloads = self.of_kind("Deployment", "StatefulSet")
        return {
            name: found["spec"]["template"] for name, found in workloads.items() if "postgresql" not in name
        }

    def variables(self, container, other_secrets=None):
        secrets = {
            name: {key: base64.b64decode(value).decode() for key, value in secret["data"].items()}
            for name, secret in self.of_kind("Secret").items()
        } | (other_secrets or {})
        variables = {}
        for entry in container.get("env", []):
            if "value" in entry:
                variables[entry["name"]] = expand(entry["value"], variables)
            else:
                source = entry["valueFrom"]["secretKeyRef"]
                variables[entry["name"]] = secrets[source["name"]][source["key"]]
        return variables


def expand(text, variables):
    return re.sub(r"\$\((\w+)\)", lambda reference: variables[reference[1]], text)
