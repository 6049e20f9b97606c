"""Each server's resident memory over time."""

import threading
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from statistics import median

import psutil

from benchmarks.endurance.program import Verdict
from tests.system.cluster import Cluster

_MOST_GROWTH = 0.05
_FEWEST_SECONDS = 180  # a younger process is still warming up


class MemoryLog:
    def __init__(self, cluster: Cluster) -> None:
        self._cluster = cluster
        self._lives: dict[str, dict[int, list[float]]] = defaultdict(lambda: defaultdict(list))

    def run(self, stopping: threading.Event) -> None:
        while not stopping.wait(1):
            for name, server in self._cluster.servers.items():
                with suppress(psutil.Error):
                    pid = server.process.pid
                    self._lives[name][pid].append(psutil.Process(pid).memory_info().rss / 2**20)

    def verdicts(self) -> Iterator[Verdict]:
        """A restart would hide a leak, so each is judged within its longest life."""
        for name, lives in self._lives.items():
            samples = max(lives.values(), key=len)
            if len(samples) >= _FEWEST_SECONDS:
                size = len(samples) // 4
                quarters = [median(samples[start * size :][:size]) for start in range(4)]
                shown = ", ".join(f"{each:.0f}" for each in quarters)
                seen = f"{shown} MiB by quarters of {len(samples)} s; peak {max(samples):.0f}"
                # Under a leak the third quarter is the higher; a dip in it, as in an outage, is no growth.
                level = quarters[3] <= max(quarters[1:3]) * (1 + _MOST_GROWTH)
                yield Verdict(f"memory of {name}", seen, level)
