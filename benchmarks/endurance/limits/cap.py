"""Holds some processes, together, to 2 GiB of memory."""

import os
import re
import threading
from contextlib import suppress
from pathlib import Path
from typing import Self

import psutil

CAP_BYTES = 2 << 30


class MemoryCap:
    """By a cgroup inside our own, where version 1's memory controller allows one. Otherwise by a watchdog."""

    def __enter__(self) -> Self:
        self._group = _make_cgroup()
        self.means = "a cgroup" if self._group else "a watchdog on resident memory"
        self._roots: list[psutil.Process] = []
        self.peak = 0  # resident bytes; set it to 0 to start afresh
        self._over = threading.Event()
        self._watcher = threading.Thread(target=self._watch)
        self._watcher.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._over.set()
        self._watcher.join()
        if self._group:
            self._group.rmdir()

    def hold(self, pid: int) -> None:
        """From just after it starts, with whatever it starts in turn."""
        if self._group:
            (self._group / "cgroup.procs").write_text(str(pid))
        self._roots.append(psutil.Process(pid))

    def resident(self) -> int:
        total = 0
        for process in self._roots:
            with suppress(psutil.Error):
                total += process.memory_info().rss
        return total

    def _watch(self) -> None:
        while not self._over.wait(0.02):
            self.peak = max(self.peak, resident := self.resident())
            if resident > CAP_BYTES and not self._group:
                for process in self._roots:
                    with suppress(psutil.Error):
                        process.kill()


def _make_cgroup() -> Path | None:
    with suppress(OSError):
        if own := re.search(r":memory:/(.*)", Path("/proc/self/cgroup").read_text()):
            group = Path("/sys/fs/cgroup/memory", own[1], f"lysite-limits-{os.getpid()}")
            group.mkdir()
            (group / "memory.limit_in_bytes").write_text(str(CAP_BYTES))
            (group / "memory.swappiness").write_text("0")
            return group
    return None
