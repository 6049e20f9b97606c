"""Runs the chart's pods as processes. Each has its own loopback address, and so keeps its real ports."""

import os
import random
import re
import subprocess
import sys
from contextlib import ExitStack, suppress
from pathlib import Path

import httpx
import psutil

from tests.deploy.chart import expand
from tests.support import wait_until


class Pods(ExitStack):
    def __init__(self, manifests, folder, replacements):
        """`replacements` turn what exists only in a cluster, such as a volume, into what exists here."""
        super().__init__()
        self.manifests = manifests
        self._folder = folder
        network = f"127.{random.SystemRandom().randrange(1, 255)}.{os.getpid() % 256}"
        self.addresses = {name: f"{network}.{number}" for number, name in enumerate(manifests.pods(), 1)}
        self._replacements = dict(replacements)
        for service, found in manifests.of_kind("Service").items():
            for name, pod in manifests.pods().items():
                if found["spec"]["selector"].items() <= pod["metadata"]["labels"].items():
                    ports = _ports(pod["spec"]["containers"][0])
                    for port in found["spec"]["ports"]:
                        self._replacements[f"{service}:{port['port']}"] = (
                            f"{self.addresses[name]}:{ports[port['targetPort']]}"
                        )

    def start(self):
        processes = {}
        for name, pod in self.manifests.pods().items():
            for container in pod["spec"].get("initContainers", []):
                self.run_to_end(container)
            processes[name] = self._launch(pod["spec"]["containers"][0], name, self.addresses[name])
        for name, pod in self.manifests.pods().items():
            for probe in ("startupProbe", "readinessProbe", "livenessProbe"):
                self._wait_for(probe, pod["spec"]["containers"][0], name, processes[name])

    def run_to_end(self, container):
        status = self._launch(container, container["name"], "127.0.0.1").wait()
        assert status == 0, (self._folder / container["name"] / "log").read_text()

    def _local(self, text):
        pattern = "|".join(map(re.escape, self._replacements))
        return re.sub(pattern, lambda found: str(self._replacements[found[0]]), text)

    def _launch(self, container, name, address):
        home = self._folder / name
        home.mkdir(exist_ok=True)
        variables = {
            key: self._local(value).replace("0.0.0.0", address)
            for key, value in self.manifests.variables(container).items()
        }
        command = [
            self._local(expand(word, variables))
            for word in container.get("command", []) + container.get("args", [])
        ]
        as_in_the_image = {
            "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}",
            "BENTOML_HOME": str(home / "bentoml"),
            "BENTOML_DO_NOT_TRACK": "true",
            "NO_PROXY": "*",
        }
        with (home / "log").open("w") as log:
            process = subprocess.Popen(
                command, env=os.environ | as_in_the_image | variables, cwd=home, stdout=log, stderr=log
            )
        self.callback(_end, process)
        return process

    def _wait_for(self, probe, container, name, process):
        request = container[probe]["httpGet"]
        url = f"{request['scheme'].lower()}://{self.addresses[name]}:{_ports(container)[request['port']]}{request['path']}"

        def passes():
            assert process.poll() is None, (self._folder / name / "log").read_text()
            with suppress(httpx.TransportError):
                return httpx.get(url, verify=False, trust_env=False).is_success
            return False

        wait_until(passes, f"the {probe} of {name}", timeout=500)


def _ports(container):
    return {port["name"]: port["containerPort"] for port in container["ports"]}


def _end(process):
    if process.poll() is None:
        for each in [process, *psutil.Process(process.pid).children(recursive=True)]:
            with suppress(psutil.NoSuchProcess):
                each.kill()
        process.wait()
