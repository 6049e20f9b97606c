"""Runs one role, or all of them, until a signal ends it."""

import importlib
import signal
import sys
import threading
from collections.abc import Collection

from lysite.memory import reuse_freed_memory
from lysite_services.runtime.host import ALL_IN_ONE, Host
from lysite_services.runtime.memory import keep_releasing_memory
from lysite_services.runtime.settings import Settings

# The stages of the all-in-one server come with `Host.aggregator`.
_PARTS = {ALL_IN_ONE: ("jobs", "gateway")}
_STOP_SIGNALS = (signal.SIGTERM, signal.SIGINT)


def serve(settings: Settings, role: str, kinds: Collection[str] = ()) -> None:
    """The first signal drains the process. A second ends it at once."""
    stopping = threading.Event()

    def stop(*_: object) -> None:
        for number in _STOP_SIGNALS:
            signal.signal(number, signal.SIG_DFL)
        stopping.set()

    for number in _STOP_SIGNALS:
        signal.signal(number, stop)
    tune_process()
    with Host(settings, role, kinds) as host:
        for part in _PARTS.get(role, [role]):
            importlib.import_module(f"lysite_services.{part}.role").start(host)
        host.start()
        keep_releasing_memory()
        # With a time-out, since a signal that another thread receives does not wake this one.
        while not stopping.wait(0.2):
            pass


def tune_process() -> None:
    # A small request takes the GIL back hundreds of times, and beside a proteome could wait 5 ms for each.
    sys.setswitchinterval(0.0005)
    reuse_freed_memory()
