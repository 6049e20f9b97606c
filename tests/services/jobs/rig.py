"""Gateways and job runners in the test's own process, on one database."""

import random
import threading
from contextlib import ExitStack
from functools import cache

import httpx
import pytest

import lysite
from lysite.concurrency import current_cancellation
from lysite.pipeline.stages import BATCH_SITES
from lysite.remote.keys import digest
from lysite_services.aggregator.stage import MeteredAggregator
from lysite_services.gateway import role as gateway_role
from lysite_services.jobs import role as jobs_role
from lysite_services.jobs.attempts import Scorer
from lysite_services.jobs.store.bundles import fetch_bundle
from lysite_services.jobs.store.tasks import due_tasks
from tests.bundles import tiny_bundle
from tests.services.hosts import Hosts
from tests.support import random_protein, wait_until

TASKS = (("acetylation", "ecoli"), ("succinylation", "ecoli"))
SMALL = f">one OS=Escherichia coli\n{random_protein(300)}\n"
SECRET = "whsec_" + "c2VjcmV0" * 4
KEYS = {name: f"key-of-{name}" for name in ("ada", "bo")}
API_KEYS = ",".join(f"{name}:{digest(key)}" for name, key in KEYS.items())

model = cache(lambda seed=0: tiny_bundle(seed=seed, tasks=TASKS))


@cache
def proteome(pieces):
    """FASTA, rich in lysine, that is scored in this many pieces."""
    rng = random.Random(pieces)
    lysines = BATCH_SITES // 16
    records = []
    for number in range(16 * pieces):
        letters = rng.sample("K" * lysines + random_protein(300, number).replace("K", "R"), lysines + 300)
        records.append(
            f">sp|Q{number:05}|P{number}_ECOLI OS=Escherichia coli GN=gene{number}\n{''.join(letters)}\n"
        )
    return "".join(records)


class Gate:
    """Holds each large batch until the test lets it through, so that no test races a job."""

    def __init__(self, monkeypatch):
        self._held = []
        self._is_open = False
        score = MeteredAggregator.score

        def held(aggregator, model, tasks, sites):
            if len(sites) > 1000:
                self._wait()
            return score(aggregator, model, tasks, sites)

        monkeypatch.setattr(MeteredAggregator, "score", held)

    @property
    def waiting(self):
        return len(self._held)

    def let_oldest_through(self):
        for turn in self._held[:1]:
            turn.set()

    def open(self):
        self._is_open = True

    def _wait(self):
        self._held.append(turn := threading.Event())
        try:
            while not (self._is_open or turn.wait(0.05)):
                current_cancellation().check()
        finally:
            self._held.remove(turn)


class Gateway:
    def __init__(self, host, stack):
        self.host = host
        self.http_url = f"http://127.0.0.1:{host.settings.http_port}"
        self.grpc_url = f"grpc://127.0.0.1:{host.settings.grpc_port}"
        self.http = stack.enter_context(httpx.Client(base_url=self.http_url, trust_env=False, timeout=120))
        self._stack = stack

    def jobs(self, protocol="http", key=None):
        client = lysite.Client(getattr(self, f"{protocol}_url"), key, retry_seconds=0)
        return self._stack.enter_context(client).jobs

    def post(self, fasta=SMALL, headers=None, **fields):
        return self.http.post("/v1/jobs", json={"fasta": fasta, "model": "tiny", **fields}, headers=headers)


class Rig(ExitStack):
    """Settings are keywords, such as `max_queued_jobs=1`."""

    def __init__(self, url, folder):
        super().__init__()
        self.url = url
        self.model_dir = folder / "models"
        self.model_dir.mkdir()
        self.bundle_path = self.model_dir / "tiny.lysite"
        model().save(self.bundle_path)

    def gateway(self, with_runner=False, **settings):
        roles = [jobs_role, gateway_role] if with_runner else [gateway_role]
        return Gateway(self._start(self.enter_context(Hosts()), roles, settings), self)

    def runner(self, **settings):
        """The jobs role. There can be one at a time; `close` stops it early."""
        hosts = self.enter_context(Hosts())
        host = self._start(hosts, [jobs_role], {"adopt_seconds": 1.2, **settings})
        wait_until(host.is_ready, "the runner to start")
        return hosts

    def scorer(self, threads=2):
        """Scores only when the test says so."""
        host = self._open(self.enter_context(Hosts()))
        host.fetch_bundles_with(lambda wanted: fetch_bundle(host.database, wanted))
        return Scorer(host.database, host.aggregator, threads)

    def score_all(self, gateway):
        scorer = self.scorer()
        for task in due_tasks(gateway.host.database):
            if task.attempt.kind == "score":
                scorer.attempt(task.attempt)

    def expected(self, source, **options):
        return lysite.predict(source, model=self.bundle_path, threads=1, **options)

    def _open(self, hosts):
        return hosts.open("all", database_url=self.url, model_dir=self.model_dir, drain_timeout=1)

    def _start(self, hosts, roles, settings):
        with pytest.MonkeyPatch.context() as patch:
            for name, value in settings.items():
                patch.setenv(f"LYSITE_{name.upper()}", str(value))
            host = self._open(hosts)
            for role in roles:
                role.start(host)
        # Warming every built-in model for each host would take most of these tests' time.
        host._warm_ups[:] = [each for each in host._warm_ups if each.__module__ == jobs_role.__name__]
        host.start(own_http=gateway_role in roles)
        return host


def reason(response):
    return response.status_code, response.json()["error"]["reason"]
