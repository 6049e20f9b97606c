"""Real `lysite serve` processes on loopback."""

import json
import os
import random
import socket
import subprocess

import httpx
from prometheus_client.parser import text_string_to_metric_families

from tests.support import LYSITE, wait_until

# Below the range that outgoing connections use, so that none takes a port while its server is down.
_PORTS = iter(random.SystemRandom().sample(range(10_000, 32_000), 2000))


def spare_port():
    for port in _PORTS:
        with socket.socket() as probe:
            try:
                probe.bind(("127.0.0.1", port))
                return port
            except OSError:
                continue
    raise AssertionError("no port is free")


class Server:
    """One process. After `kill`, `start` brings it back on the same ports."""

    def __init__(self, arguments, environment, log):
        self.arguments = arguments
        self.environment = environment
        self.log = log
        self.http_port, self.grpc_port = spare_port(), spare_port()
        self.http_url = f"http://127.0.0.1:{self.http_port}"
        self.address = f"127.0.0.1:{self.grpc_port}"
        self.grpc_url = f"grpc://{self.address}"
        self.process = None
        self._http = httpx.Client(trust_env=False, timeout=120, verify=False)

    def start(self):
        ports = ["--http-port", self.http_port, "--grpc-port", self.grpc_port]
        environment = os.environ | {name: str(value) for name, value in self.environment.items()}
        with self.log.open("ab") as log:
            self.process = subprocess.Popen(
                [*LYSITE, "serve", *map(str, [*self.arguments, *ports])],
                env=environment,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
            )
        return self

    @property
    def running(self):
        return self.process is not None and self.process.poll() is None

    def get(self, path):
        return self._http.get(f"{self.http_url}{path}")

    def is_ready(self):
        assert self.running, f"{self.log.stem} has ended:\n{self.log.read_text()[-3000:]}"
        try:
            return self.get("/readyz").status_code == 200
        except httpx.TransportError:
            return False

    def wait_ready(self):
        wait_until(self.is_ready, f"{self.log.stem} to be ready", timeout=500)
        return self

    def kill(self):
        """As `kill -9`."""
        if self.running:
            self.process.kill()
            self.process.wait()

    def stop(self):
        """Drain it, and give its exit status."""
        self.process.terminate()
        return self.process.wait(120)

    def samples(self):
        families = text_string_to_metric_families(self.get("/metrics").text)
        return [sample for family in families for sample in family.samples]

    def metric(self, name, **labels):
        """The sum of the samples that have this name and these labels."""
        return sum(
            sample.value
            for sample in self.samples()
            if sample.name == name and labels.items() <= sample.labels.items()
        )

    def log_entries(self):
        """Fails if any line is not JSON."""
        return [json.loads(line) for line in self.log.read_text().split("\n")[:-1]]


class Cluster:
    """Servers that share a folder and settings, such as `token="..."`. Leaving the block kills them."""

    def __init__(self, folder, **settings):
        self.folder = folder
        self.model_dir = folder / "models"
        self.model_dir.mkdir(parents=True, exist_ok=True)
        self.environment = _variables({"model_dir": self.model_dir, "data_dir": folder / "data", **settings})
        self.servers = {}

    def __enter__(self):
        return self

    def __exit__(self, *_):
        for server in self.servers.values():
            server.kill()

    def __getitem__(self, name):
        return self.servers[name]

    def add(self, name, *arguments, **settings):
        """A server that is not yet started. `arguments` follow `lysite serve`."""
        environment = self.environment | _variables(settings)
        self.servers[name] = Server(arguments, environment, self.folder / f"{name}.log")
        return self.servers[name]

    def add_split(self, kinds, twice=(), jobs=False):
        """Each role, and a classifier named after each kind. Those in `twice` get a replica, NAME-2."""

        def replicas(name, *arguments, **settings):
            names = [name, f"{name}-2"] if name in twice else [name]
            return ",".join(self.add(each, *arguments, **settings).address for each in names)

        aggregator = replicas(
            "aggregator",
            "aggregator",
            windowing_address=replicas("windowing", "windowing"),
            evolution_address=replicas("evolution", "evolution"),
            classifier_addresses=json.dumps(
                {kind: replicas(kind, "classifier", "--kind", kind) for kind in kinds}
            ),
        )
        for role in ["gateway", "jobs"] if jobs else ["gateway"]:
            replicas(role, role, aggregator_address=aggregator)
        return self

    def start(self):
        """Start whichever servers are not running, and wait until all are ready."""
        for server in self.servers.values():
            if not server.running:
                server.start()
        for server in self.servers.values():
            server.wait_ready()
        return self


def _variables(settings):
    return {f"LYSITE_{name.upper()}": value for name, value in settings.items()}
